"""Lets ``python -m sapwood.cli`` run the command."""

from sapwood.cli import main

main()

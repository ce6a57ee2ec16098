"""The ``sapwood`` command. Each subcommand imports what it needs, so that ``--help`` answers at once."""

import sys

from sapwood.extras import MissingExtraError, needs_extra


def main() -> None:
    """Run the command, and report a user's mistake in words, with no traceback."""
    try:
        with needs_extra("cli", "The sapwood command"):
            from sapwood.cli.commands import command

            command(prog_name="sapwood")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except (MissingExtraError, ValueError) as error:
        sys.exit(f"Error: {error}")

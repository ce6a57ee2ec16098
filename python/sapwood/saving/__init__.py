"""Saves a fitted estimator as JSON, and loads it without running any code from the file."""

from sapwood.saving.files import load, save

__all__ = ["load", "save"]

"""Keeps a user's text to one line that a terminal shows and does not obey."""

import unicodedata

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp", "Cn"}


def printable(text: str) -> str:
    """Spell out line breaks and other control characters, and leave all else as it is."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in text)

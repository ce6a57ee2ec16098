"""Finding installed fonts for characters that Matplotlib's own font lacks, such as Chinese ones."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams


def families_for(texts: Iterable[str]) -> list[str]:
    """Give the user's font families, followed by others that hold the characters which those lack."""
    families = list(rcParams["font.family"])
    lacking = {ord(char) for text in texts for char in text if not char.isascii()}
    for family in families:
        lacking -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    if lacking:
        for family, path in _installed():
            if found := lacking & _characters(path):
                families.append(family)
                lacking -= found
                if not lacking:
                    break
    return families


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError:
        return frozenset()


@cache
def _installed() -> list[tuple[str, str]]:
    """List the upright fonts by family and file, likeliest to suit first."""
    manager = font_manager.fontManager
    # Matplotlib lists the system's fonts once and keeps the list on disk, so it misses those added since.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    # "Last Resort" claims every character, and draws a box for each.
    fonts = [font for font in manager.ttflist if font.style == "normal" and "Last Resort" not in font.name]
    fonts.sort(
        key=lambda font: (
            "Sans" not in font.name,
            "Mono" in font.name,
            not font.name.endswith("SC"),
            font.name,
        )
    )
    return list({font.name: font.fname for font in reversed(fonts)}.items())[::-1]

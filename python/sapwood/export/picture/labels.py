"""Words set in the few short lines that a picture has room for. A line break parts the lines."""

import textwrap
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

_LINE = 22  # characters
_LONGEST_LINE = 30
_LINES = 3
_FEWEST_DIGITS = 4
_ROUNDINGS = {
    digits: [Context(prec=digits, rounding=way) for way in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING)]
    for digits in range(_FEWEST_DIGITS, 17)
}


def wrapped(text: str) -> str:
    """Break a long name between words, and cut one that would fill a picture."""
    if len(text) <= _LONGEST_LINE:
        return text
    lines = textwrap.wrap(text, _LONGEST_LINE, break_on_hyphens=False) or [text[:_LINE]]
    return "\n".join(lines[:_LINES]) + ("…" if len(lines) > _LINES else "")


def packed(items: list[str]) -> str:
    """Set a list in a few short lines, and count what does not fit."""
    lines = wrapped(items[0]).split("\n")
    for done, item in enumerate(items[1:], start=1):
        if len(lines[-1]) + len(item) + 2 <= _LINE:
            lines[-1] += f", {item}"
        elif len(lines) < _LINES or done == len(items) - 1:
            lines[-1] += ","
            lines += wrapped(item).split("\n")
        else:
            lines.append(f"and {len(items) - done:,} more")
            break
    return "\n".join(lines)


def shortened(threshold: float, below: float, above: float) -> float:
    """Drop a threshold's last digits, as long as it stays between the training values beside it.

    Those are NaN where they are not known, and the threshold then stays whole.
    """
    text = repr(threshold)
    length = len(text.partition("e")[0].replace(".", "").lstrip("-0"))
    if length <= _FEWEST_DIGITS + 2 or not below <= above:
        return threshold
    exact = Decimal(text)
    whole_digits = exact.adjusted() + 1 if abs(threshold) < 1e16 else 0
    for digits in range(max(_FEWEST_DIGITS, whole_digits), length - 1):
        for context in _ROUNDINGS[digits]:
            candidate = float(context.plus(exact))
            if below <= candidate < above:
                return candidate
    return threshold

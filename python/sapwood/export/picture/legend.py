"""What stands above and below a drawn tree: its title, the key to its colours, and its notes."""

from sapwood.escaping import printable
from sapwood.export.picture import colours
from sapwood.export.picture.paint import Key
from sapwood.export.picture.sheet import Box, Sheet, Style

_HEADING = Style(13, colours.INK, "bold")
_KEY = Style(9, colours.INK)
_NOTE = Style(7.5, colours.FAINT_INK)
_SWATCH = 9
_SCALE_LENGTH, _SCALE_STEPS = 110, 40
_SPACE = 12


def draw_heading(sheet: Sheet, room: Box, title: str | None, keys: list[Key]) -> float:
    """Draw the title and a key for each output, and give the height at which the tree may start."""
    y = room.y
    if title:
        for line in title.splitlines():
            y = _paragraph(sheet, room._replace(y=y), printable(line), _HEADING)
        y += 4
    for key in keys:
        x = room.x
        if key.heading:
            x = _word(sheet, x, y, key.heading) + _SPACE
        for name, colour in key.classes:
            if x > room.x and x + _SWATCH + 4 + sheet.width(name, _KEY) > room.x + room.width:
                x, y = room.x, y + _KEY.height + 3
            sheet.rectangle(Box(x, y + 1.2, _SWATCH, _SWATCH), colour)
            x = _word(sheet, x + _SWATCH + 4, y, name) + _SPACE
        if key.ends is not None:
            x = _word(sheet, x, y, key.ends[0]) + 5
            for step in range(_SCALE_STEPS):
                # Each step runs to the end and the next covers it, which leaves no seams.
                done = _SCALE_LENGTH * step / _SCALE_STEPS
                colour = colours.on_scale(step / (_SCALE_STEPS - 1))
                sheet.rectangle(Box(x + done, y + 1.2, _SCALE_LENGTH - done, _SWATCH), colour)
            _word(sheet, x + _SCALE_LENGTH + 5, y, key.ends[1])
        y += _KEY.height + 3
    return y + 6


def draw_notes(sheet: Sheet, room: Box, notes: list[str]) -> float:
    """Write the notes, and give the height at which they end."""
    return _paragraph(sheet, room._replace(y=room.y + _SPACE), " ".join(notes), _NOTE) if notes else room.y


def _word(sheet: Sheet, x: float, y: float, text: str) -> float:
    sheet.text((x, y), text, _KEY, align="left")
    return x + sheet.width(text, _KEY)


def _paragraph(sheet: Sheet, room: Box, text: str, style: Style) -> float:
    y = room.y
    while text:
        line = text
        while len(line) > 1 and (width := sheet.width(line, style)) > room.width:
            line = line[: min(len(line) - 1, max(1, int(len(line) * room.width / width)))]
            line = line.rpartition(" ")[0] or line
        sheet.text((room.x, y), line, style, align="left")
        text, y = text[len(line) :].lstrip(), y + style.height
    return y

"""The made-up table behind ``sapwood demo``: saplings, and whether each lived through its first year."""

import csv
from datetime import date, timedelta
from pathlib import Path
from random import Random

TARGET = "first_year"
ROWS = 800


def write_table(path: Path) -> None:
    """Write the table as CSV. It is the same every time."""
    draw = Random(1).random  # the one method whose sequence Python promises to keep
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["species", "soil", "planted", "height_cm", "fenced", TARGET])
        for _ in range(ROWS):
            species = ("alder", "birch", "oak", "pine", "willow")[int(5 * draw())]
            soil = ("clay", "loam", "sand")[int(3 * draw())]
            planted = date(2024, 2, 1) + timedelta(days=int(150 * draw()))
            height = 20 + int(100 * draw())
            fenced = draw() < 0.5
            parched = soil == "sand" and species in ("alder", "willow")
            eaten = not fenced and height <= 55
            lived = draw() < (0.08 if parched or eaten or planted > date(2024, 5, 25) else 0.93)
            measured = "" if draw() < 0.08 else height
            table.writerow(
                [species, soil, planted, measured, "yes" if fenced else "no", "lived" if lived else "died"]
            )

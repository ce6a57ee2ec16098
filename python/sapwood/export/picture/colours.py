"""Colours for classes and for values, which stay apart for readers with any common colour blindness."""

from functools import lru_cache

INK = "#1f2933"
FAINT_INK = "#5f6b7a"
OUTLINE = "#c3cad3"
TRACK = "#e9ecf0"
OTHER_CLASSES = "#a3abb6"

# Okabe and Ito's seven colours, then three of Paul Tol's.
CLASSES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933"),
)

# From low to high it only darkens, so it can be read without hue.
SCALE = ("#e8c547", "#7dbf6b", "#2a9d8f", "#2a6a9b", "#35306b")


@lru_cache(maxsize=4096)
def blend(colour: str, other: str, share: float) -> str:
    """Mix a share of the other colour into the first."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def tint(colour: str, strength: float) -> str:
    """Fade a colour towards white, down to the given strength."""
    return blend("#ffffff", colour, strength)


def of_edge(colour: str) -> str:
    """Mute a colour for an edge: a thick one must not shout, nor a thin yellow one vanish."""
    return blend(colour, "#d9dde2", 0.45)


def on_scale(position: float) -> str:
    """Give the colour at a position, from 0 to 1, on the scale of values."""
    steps = round(position, 2) * (len(SCALE) - 1)
    below = min(int(steps), len(SCALE) - 2)
    return blend(SCALE[below], SCALE[below + 1], steps - below)

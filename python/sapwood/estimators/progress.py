"""The progress bar of a verbose fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sapwood.extras import needs_extra


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], object]]:
    """Draw a bar on standard error, and give the function that moves it to a share of the work."""
    with needs_extra("progress", "verbose"):
        from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, desc=title, bar_format=layout, miniters=0) as bar:

        def move_to(share: float) -> None:
            bar.update(min(share, 1.0) - bar.n)

        yield move_to
        move_to(1.0)

"""The message for a part of Sapwood whose optional packages are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """A feature needs packages that one of Sapwood's extras installs."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that names the extra to install.

    Parameters
    ----------
    extra : str
        The extra that holds the packages, such as ``"plot"``.
    feature : str
        What the user asked for, such as ``"plot()"``.

    Raises
    ------
    MissingExtraError
        If a module that the block imports is not installed.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "a package").partition(".")[0]
        raise MissingExtraError(
            f"{feature} needs {package}, which is not installed. It comes with the '{extra}' extra: "
            f"install Sapwood again as sapwood[{extra}], or as sapwood[all] for every extra.",
            name=error.name,
        ) from error

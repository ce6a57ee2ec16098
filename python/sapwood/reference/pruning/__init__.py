"""The pruning methods, from their definitions: every candidate tree is built, and every row sent down it."""

from sapwood.reference.pruning.fitting import fit, path, prune

__all__ = ["fit", "path", "prune"]

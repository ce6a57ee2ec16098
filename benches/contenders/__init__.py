"""Sapwood and each peer, set up to do the same work."""

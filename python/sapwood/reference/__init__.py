"""The trees again, in plain Python and from the definitions."""

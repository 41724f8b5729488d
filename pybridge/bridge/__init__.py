"""Choosing a backend, running R, and comparing the two."""

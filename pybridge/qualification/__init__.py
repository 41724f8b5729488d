"""Qualifying an installation: every method on both backends, over seeded problems."""

from pybridge.qualification.run import crosscheck_all

__all__ = ["crosscheck_all"]

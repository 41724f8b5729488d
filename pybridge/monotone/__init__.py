"""Isotonic regression, its tests of trend, and the screening of covariates."""

from pybridge.monotone.grouping import isotonic

__all__ = ["isotonic"]

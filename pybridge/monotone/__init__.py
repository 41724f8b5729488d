"""Isotonic regression, its tests of trend, and the screening of covariates."""

from pybridge.monotone.grouping import isotonic
from pybridge.monotone.recalibrated_model import RecalibratedModel
from pybridge.monotone.recalibration import isotonic_recalibration
from pybridge.monotone.screening import screen

__all__ = ["RecalibratedModel", "isotonic", "isotonic_recalibration", "screen"]

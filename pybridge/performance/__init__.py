"""How well scores and risks do: ROC curves, calibration and net benefit."""

from pybridge.performance.comparison import roc_test
from pybridge.performance.comparison_result import RocTest
from pybridge.performance.roc_curve import roc
from pybridge.performance.roc_result import RocCurve
from pybridge.performance.validation import validate, validate_risks
from pybridge.performance.validation_result import Validation

__all__ = ["RocCurve", "RocTest", "Validation", "roc", "roc_test", "validate", "validate_risks"]

"""The linear predictor and the risk, in Python and in R."""

import numpy as np

from pybridge.bridge.twin import Twin
from pybridge.core.data import Floats
from pybridge.core.link import expit


def predict_rows(x: Floats, coef: Floats, intercept: float, risks: bool) -> dict[str, Floats]:
    # Not BLAS, which may skip a zero coefficient and so overlook a missing value beside it.
    score = np.einsum("ij,j->i", x, coef) + intercept
    return {"prediction": expit(score) if risks else score}


PREDICT = Twin(predict_rows, "predict_rows")

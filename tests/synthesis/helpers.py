import numpy as np
import pandas as pd

import pybridge as pb
from pybridge.synthesis import demo_data

METHODS = ["pooled", "auc", "mean", "best"]
MODELS, COHORT = demo_data()


def altered(model, **changes):
    return pb.Model(**(model.to_dict() | changes))


def bare(models):
    return [pb.Model(model.coef, name=model.name) for model in models]


def with_covariance(covariance, n=50):
    """Columns x1, x2, ... whose sample covariance is exactly this."""
    noise = np.random.default_rng(0).normal(size=(n, len(covariance)))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(n - 1)
    names = [f"x{j + 1}" for j in range(len(covariance))]
    return pd.DataFrame(white @ np.linalg.cholesky(covariance).T, columns=names)


def area(model, data):
    return pb.roc(data["y"], model.linear_predictor(data)).auc

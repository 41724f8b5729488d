"""A result as text."""

import pandas as pd

from pybridge.core.screen import one_screen, whole_text


def test_a_fitted_basis_is_shown_without_its_constants():
    poly = "poly(age, 2, coefs = list(alpha = c(33.3, 43.6), norm2 = c(1, 8050)))"
    spline = "splines::ns(log(bmi), knots = c(3, 3.2), Boundary.knots = c(2, 4))"
    terms = pd.Index([f"{poly}1", f"{poly}2:{spline}3", "rcs(age, c(40, 50, 60))"], name="term")
    for text in (whole_text, one_screen):
        lines = text("", {"Terms": pd.DataFrame({"b": 1}, terms)}, []).splitlines()[4:7]
        assert [line[:-1].strip() for line in lines] == [
            "poly(age, 2, …)1",
            "poly(age, 2, …)2:splines::ns(log(bmi), …)3",
            "rcs(age, c(40, 50, 60))",
        ]

"""Advice is put in R's words, and users' terms stay as they are."""

import pybridge as pb
from pybridge.from_r.messages import in_r_words


def test_options_are_written_as_in_r():
    advice = "impute=True (--impute) fails. Pass accept=['age'], or pb.Model(points=True)."
    assert (
        in_r_words(advice) == "impute=TRUE fails. Pass accept=c('age'), or pb_model(points=TRUE)."
    )


def test_a_term_that_looks_like_an_option_is_kept():
    model = pb.Model({"pupil=None": 0.5, "flag=True": 0.2}, -1.0)
    for text in (repr(model), model.equation(), "The term 'pupil=None' is aliased."):
        assert in_r_words(text) == text

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.sample.cohort import read_cohort
from pybridge.sample.follow_up import read_follow_up
from pybridge.sample.imputation.variables import outcome_predictors
from pybridge.sample.reader import read_samples

MODEL = pb.Model({"x": 0.5}, baseline_hazard={5: 0.4})


def cohort(n=600):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    event, end = rng.exponential(12.5 * np.exp(-0.5 * x)), rng.uniform(1, 9, n)
    return pd.DataFrame({"x": x, "t": np.minimum(event, end), "status": (event < end) * 1})


def read(data, event=None, models=(MODEL,), **options):
    options = {"time": "t", "horizon": 5} | options
    return read_samples(read_cohort(data, **options), "status", event=event, models=models)[0]


@pytest.mark.parametrize(
    ("status", "options"),
    [
        ([0, 1, 2, 2], {"competing": 2}),
        ([0, 1, 2, 3], {"competing": ["2", "3"]}),
        ([0, 2, 1, 1], {"competing": 1, "event": 2}),
        (["well", "relapse", "dead", "dead"], {"competing": "Dead", "event": "relapse"}),
        (pd.Categorical(["no", "yes", "dead", "dead"]), {"competing": "dead"}),
    ],
)
def test_statuses(status, options):
    sample = read({"x": [0, 1, 2, 1], "t": [6, 2, 3, 4], "status": status}, **options)
    assert sample.y.tolist() == [[6, 0], [2, 1], [3, 2], [4, 2]]
    assert sample.events == 1


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"status": lambda d: d.index % 3}, {}, "competing="),
        ({"status": lambda d: d.index % 4}, {"competing": 2}, "competing="),
        ({"status": lambda d: d.status + 1}, {}, "which is the event"),
        ({"status": lambda d: d.status + 1}, {"event": 1, "competing": 3}, "does not occur"),
        ({}, {"competing": 1}, "both the event"),
        ({"t": lambda d: d.t - 1}, {}, "negative"),
        ({"t": lambda d: pd.to_timedelta(d.t, unit="D")}, {}, "durations"),
        ({"t": lambda d: d.t.clip(upper=4.99)}, {}, "past the follow-up"),
        ({"t": lambda d: d.t.mask(d.index % 20 == 0, 999)}, {}, "code for missing"),
        ({}, {"horizon": 0}, "positive"),
        ({}, {"time": None}, "time="),
        ({}, {"time": None, "horizon": None}, "ignore censoring"),
        ({}, {"models": [pb.Model({"x": 1}, intercept=-1, name="m")]}, "logistic model"),
        ({"start": 1.0}, {"entry": "start"}, "must come before"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(pb.InputError, match=message):
        read(cohort().assign(**change), **options)


@pytest.mark.parametrize(("factor", "shown"), [(365.25, "365.25"), (12, "by 12"), (52.2, "52.1")])
def test_a_smaller_unit_is_caught_and_can_be_accepted(factor, shown):
    data = cohort().assign(t=lambda d: d.t * factor)
    with pytest.raises(pb.InputError, match=f"another unit.*{shown}.*accept"):
        read(data)
    assert len(read(data, accept="t")) == len(data)


def test_months_are_caught_in_a_study_that_is_shorter_than_the_horizon():
    data = cohort(3000)
    data = data.assign(t=12 * data.t.clip(upper=2), status=data.status * (data.t <= 2))
    with pytest.raises(pb.InputError, match="in months"):
        read(data)


def test_a_short_horizon_in_a_long_study_is_no_mix_up():
    early = pb.Model({"x": 0.5}, baseline_hazard={0.25: 0.02})
    assert len(read(cohort(), models=[early], horizon=0.25)) == 600


def test_the_name_of_the_time_is_checked_against_the_models_unit():
    model = pb.Model({"x": 0.5}, baseline_hazard={5: 0.4}, time_unit="years")
    with pytest.raises(pb.InputError, match="its name says months"):
        read(cohort().rename(columns={"t": "fu_months"}), models=[model], time="fu_months")


def test_times_that_differ_by_rounding_are_tied_and_missing_ones_are_counted():
    times = [0.1 + 0.2, 0.3, 5 + 1e-12, 5.000001, None]
    sample = read({"x": [0, 1, 2, 1, 0], "t": times, "status": [1, 0, 1, 0, 1]})
    assert sample.y[:, 0].tolist() == [0.3, 0.3, 5, 5.000001]
    assert sample.rows.missing == {"t": 1}


def test_each_cause_and_its_cumulative_hazard_predict_missing_values():
    data = {"x": [0, 1, 2, 1], "t": [1, 2, 3, 6], "status": [1, 2, 1, 0]}
    found = [each.values for each in outcome_predictors(read(data, competing=2).outcome)]
    third = 1 / 3
    expected = [[1, 0, 1, 0], [0.25, 0.25, 0.75, 0.75], [0, 1, 0, 0], [0, third, third, third]]
    np.testing.assert_allclose(found, expected)


def test_a_time_given_as_the_status_is_named_without_showing_it():
    with pytest.raises(pb.InputError, match=r"has 40 different values.*swapped") as error:
        read_follow_up(np.arange(40) + 0.125, "time", np.ones(40))
    assert "125" not in str(error.value)

"""From 13 predictors of reported COVID-19 cases to groups of countries.

    python examples/covid.py DATA_FOLDER [--out FOLDER] [--engine h2o]

The folder holds owid_covid_2022-01-20.csv: that day's rows of Our World in Data's COVID-19 data
set (CC BY 4.0). The talk that this follows does not list its 13 predictors, so the choice is ours.
Reported cases reflect testing as much as infection: the groups describe, and do not explain.
"""

import argparse
from pathlib import Path

import pybridge as pb

OUTCOME = "total_cases_per_million"
PREDICTORS = [
    "population",
    "population_density",
    "median_age",
    "aged_65_older",
    "gdp_per_capita",
    "extreme_poverty",
    "cardiovasc_death_rate",
    "diabetes_prevalence",
    "female_smokers",
    "male_smokers",
    "hospital_beds_per_thousand",
    "life_expectancy",
    "human_development_index",
]
LABELLED = ["United States", "Japan", "India", "Brazil", "Montenegro", "Seychelles", "Niger"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="owid_covid_2022-01-20.csv, or its folder")
parser.add_argument("--out", type=Path, help="a folder for the figure")
parser.add_argument("--engine", default="sklearn")
asked = parser.parse_args()
countries = pb.read_data(
    asked.data / "owid_covid_2022-01-20.csv" if asked.data.is_dir() else asked.data
)

result = pb.screen(countries, OUTCOME, PREDICTORS, engine=asked.engine)
print(result.summary())

# The development index is one of five near copies, any of which may lead their cluster.
index = "human_development_index"
fit = pb.isotonic(countries[index], countries[OUTCOME], max_groups="cv", min_size=10)
print(f"\n{fit.summary()}\n\nThe countries by group:")
for number, members in countries["location"].groupby(fit.assign(countries)):
    print(f"{number:.0f}: {', '.join(members)}")

if asked.out:
    asked.out.mkdir(parents=True, exist_ok=True)
    labels = countries["location"].where(countries["location"].isin(LABELLED))
    result.plot(labels=labels).savefig(asked.out / "covid.png", dpi=150)

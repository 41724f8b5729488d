"""Does exercise bring forward the age at which infants first walk?

    python examples/walking.py DATA_FOLDER [--out FOLDER]

The folder holds zelazo.csv, with the columns group and age_walk_months: the 23 infants of Zelazo,
Zelazo and Kolb (1972), "Walking" in the newborn, Science 176, as in R's ISwR package.
"""

import argparse
from pathlib import Path

import pybridge as pb

# From the most exercise to the least: walking exercises, other exercises, weekly tests only, and
# a single test at eight weeks.
ORDER = ["active", "passive", "none", "ctr.8w"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="zelazo.csv, or its folder")
parser.add_argument("--out", type=Path, help="a folder for the figure")
asked = parser.parse_args()
infants = pb.read_data(asked.data / "zelazo.csv" if asked.data.is_dir() else asked.data)

fit = pb.isotonic(infants["group"], infants["age_walk_months"], order=ORDER, test="lrt")
print(fit.summary())
print(f"\nBy permutation: p = {fit.test('permutation', n_permutations=9999).p_value:.3f}")

print("\nThe study is often analysed with only one of its two control groups.")
for control in ORDER[2:]:
    order = [*ORDER[:2], control]
    three = infants[infants["group"].isin(order)]
    test = pb.isotonic(three["group"], three["age_walk_months"], order=order).test()
    print(f"With {control}: E-bar-square = {test.statistic:.3f}, p = {test.p_value:.3f}")

if asked.out:
    asked.out.mkdir(parents=True, exist_ok=True)
    fit.plot().figure.savefig(asked.out / "walking.png", dpi=150)

"""Models from five GUSTO-I regions, compared at a sixth with 150, 500 and all of its rows.

    python examples/gusto_compare.py gusto.csv.gz [--backend python|r]

Each region fits 30-day mortality on its own choice of terms, as published models would differ. With
150 and 500 rows, the region's other patients give an external check of the choice. The data are the
GUSTO Investigators', as distributed in the R package predtools.
"""

import argparse

import pandas as pd

import pybridge as pb

OUTCOME, LOCAL = "day30", 1
TERMS = {
    2: ["age", "sho", "hyp", "hrt", "ant"],
    3: ["age", "sysbp", "pulse", "sex", "dia"],
    4: ["age", "Killip != 'I'", "pmi", "weight"],
    6: ["age", "hig", "ttr", "sysbp", "ste"],
    12: ["age", "Killip != 'I'", "hyp", "pulse", "ant", "pmi"],
}


def external(model, patients):
    measures = pb.validate(model, patients, OUTCOME).tidy()["estimate"]
    return measures[["auc", "calibration_intercept", "calibration_slope"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--backend", default="python", choices=["python", "r"])
    arguments = parser.parse_args()
    gusto = pb.read_data(arguments.data)
    regions = dict(list(gusto.groupby("regl")))
    local = regions[LOCAL].sample(frac=1, random_state=0)

    with pb.use_backend(arguments.backend):
        models = {
            f"region {number}": pb.redevelop(regions[number], OUTCOME, terms, "full").model
            for number, terms in TERMS.items()
        }
        for size in (150, 500, len(local)):
            sample, rest = local[:size], local[size:]
            result = pb.compare(models, sample, OUTCOME)
            print(f"\nRegion {LOCAL}: {size:,} rows, {result.n_events} deaths")
            print(result.headline(), *result.notes, sep="\n")
            table = result.tidy()
            shown = table.index.isin(result.finalists) | ~table.index.str.contains(":")
            columns = ["auc", "auc_lower", "auc_upper", "calibration_slope", "calibrated", "failed"]
            print(table.loc[shown, columns].round(3).to_string())
            if len(rest):
                terms = list(dict.fromkeys(t for model in models.values() for t in model.terms))
                fitted = {
                    f"chosen ({result.chosen})": result.model,
                    "stacked": pb.aggregate(models, sample, OUTCOME).model,
                    "ridge": pb.redevelop(sample, OUTCOME, terms).model,
                }
                print(f"On the region's other {len(rest):,} patients:")
                checks = {name: external(model, rest) for name, model in fitted.items()}
                print(pd.DataFrame(checks).T.round(3).to_string())
        print(f"\nHeterogeneity of the models' coefficients: {result.heterogeneity:.3f}")


if __name__ == "__main__":
    main()

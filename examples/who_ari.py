"""Tables 1, 3 and 4 of Yoneoka et al. (2023), recomputed and set beside the paper's figures.

    python examples/who_ari.py who_ari_paper.csv [--backend python|r|both]

Models of leukocytosis in young infants, fitted in Ethiopia, Gambia and Papua New Guinea, are
combined for the Philippines without its outcomes. The data are those of the WHO/ARI Young Infant
Multicentre Study Group, from https://hbiostat.org/data (Vanderbilt Biostatistics), with the columns
country, leukocytosis (more than 11,000 white cells per µL), waz, rr, age, temp, hrat, nxray, pneu.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

import pybridge as pb

OUTCOME = "leukocytosis"
E, G, P = "Ethiopia", "Gambia", "Papua New Guinea"
TERMS = {
    E: ["waz", "rr", "temp", "hrat", "pneu"],
    G: ["waz", "rr", "age", "temp", "hrat", "nxray"],
    P: ["waz", "rr", "age", "hrat"],
}
COMBINATIONS = {"Our 1": [E, G], "Our 2": [E, P], "Our 3": [G, P], "Our 4": [E, G, P]}
ROWS = ["Intercept", "waz", "rr", "age", "temp", "hrat", "nxray", "pneu", "AUC", "lower", "upper"]

_ = None
TABLE_1 = {
    E: [-2.52, -0.09, 0.01, _, 0.04, 0.00, _, -0.37, 0.604, 0.548, 0.661],
    G: [-2.72, -0.07, 0.01, 0.01, 0.03, 0.01, 0.08, _, 0.551, 0.510, 0.628],
    P: [-1.31, -0.02, 0.00, 0.01, _, 0.01, _, _, 0.594, 0.551, 0.637],
}
TABLE_1_SE = {
    E: [3.45, 0.09, 0.01, _, 0.09, 0.00, _, 0.23],
    G: [5.06, 0.07, 0.01, 0.00, 0.14, 0.01, 0.26, _],
    P: [0.65, 0.08, 0.01, 0.00, _, 0.00, _, _],
}
TABLE_3 = {
    "Our 1": [-3.34, -0.11, 0.01, 0.00, 0.05, 0.00, 0.04, -0.29, 0.542, 0.495, 0.590],
    "Our 2": [-3.09, -0.08, 0.01, 0.01, 0.03, 0.01, _, -0.27, 0.561, 0.514, 0.609],
    "Our 3": [-1.87, -0.04, 0.01, 0.01, 0.02, 0.01, 0.04, _, 0.552, 0.505, 0.600],
    "Our 4": [-2.51, -0.07, 0.00, 0.01, 0.02, 0.01, -0.03, -0.32, 0.563, 0.516, 0.611],
}
TABLE_4 = {
    "Our 1": [0.79, 0.50, _],
    "Our 2": [0.73, _, 0.95],
    "Our 3": [_, 0.55, 0.28],
    "Our 4": [0.87, -0.39, 1.05],
}


def discrimination(model, data):
    curve = pb.roc(data[OUTCOME], model.linear_predictor(data))
    return dict(zip(ROWS[-3:], [curve.auc, *curve.ci()], strict=True))


def publish(country, data):
    """The country's model, fitted on its complete rows, and the standard error of its intercept.
    As in the paper, the means and SDs use every row that has the term."""
    terms = TERMS[country]
    fit = pb.update(pb.Model(dict.fromkeys(terms, 0.0), 0.0), data, OUTCOME, method="refit")
    se = fit.tidy()["se"]
    others, events = (data.loc[data[OUTCOME] == value, terms] for value in (0, 1))
    model = pb.Model(
        fit.model.coef, fit.model.intercept, country, se=se[terms],
        auc=discrimination(fit.model, data)["AUC"], n_events=len(events), n_nonevents=len(others),
        mean0=others.mean(), mean1=events.mean(), sd0=others.std(), sd1=events.std(),
    )  # fmt: skip
    return model, se.iloc[0]


def show(title, ours, paper, rows):
    columns = {}
    for name, printed in paper.items():
        columns[name, "ours"] = pd.Series(ours[name]).reindex(rows)
        columns[name, "paper"] = pd.Series(printed, rows, dtype=float)
    print(f"\n{title}\n{pd.DataFrame(columns).to_string(na_rep='', float_format='{:.3f}'.format)}")


def tables(data):
    """Print the tables, and return every weight."""
    sites = dict(list(data.groupby("country")))
    local = sites["Philippines"].dropna(subset="nxray")
    covariates = local.drop(columns=OUTCOME)
    models, table_1, errors = {}, {}, {}
    for country in TERMS:
        model, intercept_se = publish(country, sites[country])
        models[country], errors[country] = model, {"Intercept": intercept_se, **model.se}
        own = discrimination(model, sites[country])
        table_1[country] = {"Intercept": model.intercept, **model.coef, **own}
    show("Table 1: each country's model, with its own AUC", table_1, TABLE_1, ROWS)
    print("Gambia's printed AUC, 0.551, comes with the interval of 0.569.")
    show("Table 1: standard errors", errors, TABLE_1_SE, ROWS[:-3])

    # The paper's weights come from pooling with SDs where variances belong.
    as_in_paper = {c: replace(m, sd0=np.sqrt(m.sd0), sd1=np.sqrt(m.sd1)) for c, m in models.items()}
    table_3, table_4, textbook = {}, {}, {}
    for name, countries in COMBINATIONS.items():
        chosen = [as_in_paper[country] for country in countries]
        result = pb.synthesize(chosen, covariates, method="auc", check_units=False)
        intercept = result.weights @ [model.intercept for model in chosen]
        scored = discrimination(result.model, local)
        table_3[name] = {"Intercept": intercept, **result.model.coef, **scored}
        table_4[name] = result.weights
        chosen = [models[country] for country in countries]
        textbook[name] = pb.synthesize(chosen, covariates, method="auc").weights
    show("Table 3: combined models, with their AUC in the Philippines", table_3, TABLE_3, ROWS)
    print("The intercept is the paper's weighted sum, which does not give calibrated risks.")
    show("Table 4: weights, pooling with SDs in place of variances", table_4, TABLE_4, list(TERMS))
    show("Table 4 with the textbook fixed effect", textbook, TABLE_4, list(TERMS))

    print("\nAUC in the Philippines, from all three models")
    for method in ("pooled", "auc", "mean", "best"):
        model = pb.synthesize(list(models.values()), covariates, method=method).model
        print(f"{method:<8}{discrimination(model, local)['AUC']:.3f}")
    return np.concatenate([*table_4.values(), *textbook.values()])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="who_ari_paper.csv")
    parser.add_argument("--backend", choices=["python", "r", "both"], default="both")
    arguments = parser.parse_args()
    weights = []
    try:
        data = pb.read_data(arguments.data)
        for backend in ["python", "r"] if arguments.backend == "both" else [arguments.backend]:
            print(f"\n===== Backend: {backend} =====")
            with pb.use_backend(backend):
                weights.append(tables(data))
    except pb.PybridgeError as error:
        parser.exit(2, f"Error: {error}\n")
    if len(weights) == 2:
        gap = np.abs(weights[0] - weights[1]).max()
        print(f"\nLargest difference between the backends' weights: {gap:.1e}")


if __name__ == "__main__":
    main()

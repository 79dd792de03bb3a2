"""Every metric in summary.json follows from predictions.csv, by slow and obvious code."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score

import mirsieve as ms
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 2, "max_size": 6, "jobs": 1}
OUTCOMES = {
    "two classes": {"label": "diagnosis"},
    "batches": {"label": "diagnosis"},
    "three classes": {"label": "diagnosis"},
    "survival": {"time": "years", "event": "died", "time_unit": "years"},
    "quantity": {"quantity": "weight"},
}
RESULTS = ("fit", "holdout", "validate", "another platform", "predict", "recalibrate")


def cohort(kind, seed):
    n_classes = 3 if kind == "three classes" else 2
    truth = Population(n_mirnas=60, n_markers=5, effect=0.8, n_classes=n_classes)
    design = {"two classes": {"twice": 0.2}, "batches": {"batch_agreement": 0.65}}.get(kind, {})
    study = truth.draw((70, 50, 40)[:n_classes], seed=seed, **design)
    rng, ill = np.random.default_rng(seed), (study.sheet["diagnosis"] != "normal").to_numpy()
    death, end = rng.exponential(5 * np.exp(-1.5 * ill)), rng.uniform(1, 9, len(ill))
    sheet = study.sheet.assign(
        years=np.minimum(death, end),
        died=(death < end).astype(int),
        weight=60 + 20 * ill + rng.normal(0, 5, len(ill)),
    )
    return study.counts, sheet


@cache
def fitted(kind):
    target = {"specificity": 0.8} if kind == "two classes" else {}
    return ms.fit(ms.load(*cohort(kind, 0), **OUTCOMES[kind]), holdout=0.3, **QUICK, **target)


def saved(kind, result, folder):
    """The summary and the predictions, as a reader finds them in the folder."""
    made = fitted(kind)
    if result not in ("fit", "holdout"):
        values, sheet = cohort(kind, 1)
        if result == "another platform":
            values = np.log2(values + 1) / 2
        run = {"predict": ms.predict, "recalibrate": ms.recalibrate}.get(result, ms.validate)
        made = run(made.panel, values, sheet, **OUTCOMES[kind])
    if result == "holdout":
        return made.summary()["holdout"], made.tables()["holdout_predictions"]
    ms.save(made, folder)
    summary = json.loads((folder / "summary.json").read_text())
    return summary, pd.read_csv(folder / "predictions.csv", float_precision="round_trip")


def with_design(table, summary):
    """Each row's fold, the batch within which it is compared, and its share of its patient."""
    table = table.assign(repeat=table.get("repeat", 1), fold=table.get("fold", 1))
    table["stratum"] = table["batch"] if summary["within_batches"] else 0
    person = ["patient", "label"] if "label" in table else ["patient"]
    table["w"] = 1 / table.groupby(person)["sample"].transform("size")
    return table


def concordance(table, score, should_exceed):
    """The mean over folds of the weighted share of pairs that are in the right order."""
    shares = []
    for _, fold in table.groupby(["repeat", "fold"]):
        values, w, stratum = (fold[name].to_numpy() for name in (score, "w", "stratum"))
        pairs = should_exceed(fold) * (stratum[:, None] == stratum) * np.outer(w, w)
        right = (values[:, None] > values) + (values[:, None] == values) / 2
        shares.append((pairs * right).sum() / pairs.sum())
    return np.mean(shares)


def share(table, where):
    return np.average(where, weights=table["w"])


def best(loss, n_terms):
    return minimize(loss, np.zeros(n_terms), method="BFGS", options={"gtol": 1e-8}).x


def logistic(table, y, terms, offset=0.0):
    def loss(beta):
        p = expit(terms @ beta + offset)
        return -(table["w"] * np.where(y, np.log(p), np.log1p(-p))).sum()

    return best(loss, terms.shape[1])


def of_classes(table, summary):
    classes, labels = summary["classes"], table["label"]
    two, by_class = len(classes) == 2, {name: {} for name in summary["classes"]}
    if two:
        table["rank"] = table["score"]
        is_case = lambda fold: np.outer(*(fold["label"] == name for name in classes[::-1]))  # noqa: E731
        figures = {"auc": concordance(table, "rank", is_case)} | at_specificities(table, classes)
    else:
        for name in classes:
            table["rank"] = one_against_the_rest(table, summary, name)
            by_class[name]["auc"] = concordance(
                table, "rank", lambda f, name=name: np.outer(f["label"] == name, f["label"] != name)
            )
        figures = {"auc": np.mean([one["auc"] for one in by_class.values()])}
    calls = table.get("predicted_cross_validated", table["predicted"])
    if calls.isna().all():
        return figures, by_class
    for name, of_class in by_class.items():
        of_class["accuracy"] = share(table[labels == name], calls[labels == name] == name)
        of_class["predictive_value"] = share(table[calls == name], labels[calls == name] == name)
    figures |= {
        "accuracy": share(table, calls == labels),
        "balanced_accuracy": np.mean([one["accuracy"] for one in by_class.values()]),
        "brier": share(table, sum((table[f"p_{c}"] - (labels == c)) ** 2 for c in classes) / 2),
        "average_precision": np.mean(
            [
                average_precision_score(labels == c, table[f"p_{c}"], sample_weight=table["w"])
                for c in (classes[1:] if two else classes)
            ]
        ),
    }
    return figures | (of_two_classes(table, classes, by_class) if two else {}), by_class


def one_against_the_rest(table, summary, name):
    if table[f"p_{name}"].notna().all():
        return table[f"p_{name}"]
    odds = np.exp(table[[f"score_{c}" for c in summary["classes"]]])
    odds *= fitted("three classes").panel.calibration.prevalence
    return odds[f"score_{name}"] / odds.sum(axis=1)


def at_specificities(table, classes):
    margin = table["score"] - table.get("threshold", 0)
    cases, controls = (table["label"] == name for name in classes[::-1])
    figures = {}
    for percent, fewest in ((90, 9), (95, 19), (98, 49)):
        if table.loc[controls, "w"].sum() > fewest - 1e-9:
            cut = min(
                cut
                for cut in margin[controls]
                if share(table[controls], margin[controls] <= cut) > percent / 100 - 1e-9
            )
            found = share(table[cases], margin[cases] > cut)
            figures[f"sensitivity_at_{percent}_specificity"] = found
    return figures


def of_two_classes(table, classes, by_class):
    negative, positive = (by_class[name] for name in classes)
    sensitivity, specificity = positive["accuracy"], negative["accuracy"]
    y, odds = table["label"] == classes[1], logit(table[f"p_{classes[1]}"]).to_numpy()
    ones = np.ones((len(odds), 1))
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": positive["predictive_value"],
        "npv": negative["predictive_value"],
        "positive_likelihood_ratio": sensitivity / (1 - specificity),
        "negative_likelihood_ratio": (1 - sensitivity) / specificity,
        "calibration_slope": logistic(table, y, np.column_stack([ones, odds]))[1],
        "calibration_intercept": logistic(table, y, ones, odds)[0],
    }


def cox(table, x):
    """The coefficient of one term, where no two times are tied."""
    times, x = table["time"].to_numpy(), np.asarray(x, float)
    events = np.flatnonzero(table["event"])

    def loss(beta):
        hazards = np.exp(beta[0] * x)
        return -sum(np.log(hazards[row] / hazards[times >= times[row]].sum()) for row in events)

    return best(loss, 1)[0]


def kaplan_meier(table, ended, time):
    """The share for whom follow-up had not ``ended`` before that time."""
    ends = table["time"][ended & (table["time"] < time)]
    return np.prod([1 - 1 / (table["time"] >= end).sum() for end in ends])


def of_survival(table, summary):
    def failed_first(fold):
        times = fold["time"].to_numpy()
        return (times[:, None] < times) & (fold["event"].to_numpy() == 1)[:, None]

    folds, first = table.groupby(["repeat", "fold"])["score"], table[table["repeat"] == 1]
    table["z"] = folds.transform(lambda scores: (scores - scores.mean()) / scores.std(ddof=0))
    slopes = [cox(repeat, repeat["z"]) for _, repeat in table.groupby("repeat")]
    figures = {
        "c_index": concordance(table, "score", failed_first),
        "hazard_ratio_per_sd": np.exp(np.mean(slopes)),
    }
    horizons = {key: int(key.split("_")[2]) for key in summary["metrics"] if "auc_at" in key}
    assert horizons
    for key, years in horizons.items():
        followed = [kaplan_meier(first, first["event"] == 0, min(t, years)) for t in table["time"]]
        figures[key] = concordance(
            table.assign(w=table["w"] / followed),
            "score",
            lambda f, t=years: np.outer((f["time"] <= t) & (f["event"] == 1), f["time"] > t),
        )
    groups = first.get("risk_group_cross_validated", first["risk_group"])
    if groups.notna().any():
        figures["hazard_ratio_high_against_low"] = np.exp(cox(first, groups == "high"))
    if groups.notna().any() and table["fold"].nunique() == 1:
        last = max(horizons, key=horizons.get)
        observed = kaplan_meier(table, table["event"] == 1, horizons[last])
        predicted = table[last.replace("auc_at", "survival")].mean()
        figures["calibration_slope"] = cox(table, table["score"])
        figures["calibration_intercept"] = np.log(np.log(observed) / np.log(predicted))
    return figures, None


def of_quantity(table, summary):
    observed, score, n = table["observed"], table["score"], table["patient"].nunique()
    ranks = table.groupby(["repeat", "fold"])[["observed", "score"]].rank(pct=True)
    ranks -= ranks.groupby([table["repeat"], table["fold"]]).transform("mean")
    is_higher = lambda fold: fold["observed"].to_numpy()[:, None] > fold["observed"].to_numpy()  # noqa: E731
    figures = {
        "rank_correlation": ranks["observed"].corr(ranks["score"]),
        "concordance": concordance(table, "score", is_higher),
    }
    if table["predicted"].isna().all():  # the adjusted R squared of the best line
        return figures | {"r2": 1 - (1 - observed.corr(score) ** 2) * (n - 1) / (n - 2)}, None
    figures["r2"] = 1 - ((observed - score) ** 2).mean() / observed.var(ddof=0)
    figures["mean_absolute_error"] = (observed - score).abs().mean()
    if table["fold"].nunique() == 1:
        figures["calibration_slope"] = np.polyfit(score, observed, 1)[0]
        figures["calibration_intercept"] = (observed - score).mean()
    return figures, None


def known(metrics):
    return {name: one["value"] for name, one in metrics.items() if one["value"] is not None}


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_summary_follows_from_the_predictions(kind, result, tmp_path):
    summary, table = saved(kind, result, tmp_path)
    assert summary["within_batches"] == (kind == "batches")
    assert summary["n_samples"] == table["sample"].nunique()
    assert summary["n_patients"] == table["patient"].nunique()
    recompute = {"survival": of_survival, "quantity": of_quantity}.get(kind, of_classes)
    expected, by_class = recompute(with_design(table, summary), summary)
    metrics = summary["metrics"]
    for name, of_class in metrics.pop("by_class", {}).items():
        assert known(of_class) == pytest.approx(by_class[name], abs=1e-6)
    assert known(metrics) == pytest.approx(expected, abs=1e-4, rel=1e-4)
    for name, one in metrics.items():
        assert one["low"] <= one["value"] <= (np.inf if one["high"] is None else one["high"])
        if f"{name}_interval" in summary:
            assert summary[name] == one["value"]
            assert summary[f"{name}_interval"] == [one["low"], one["high"]]


def test_a_locked_panels_intervals_are_wilsons_and_delongs():
    values, sheet = cohort("quantity", 1)
    panel = ms.fit(ms.load(*cohort("quantity", 0), label="diagnosis"), **QUICK).panel
    found = ms.validate(panel, values, sheet, label="diagnosis")
    summary, table = found.summary(), found.predictions
    cases, controls = (table[table["label"] == name] for name in ("tumour", "normal"))
    wilson = binomtest((cases["predicted"] == "tumour").sum(), len(cases)).proportion_ci(
        method="wilson"
    )
    assert summary["sensitivity_interval"] == pytest.approx(list(wilson))
    wins = cases["score"].to_numpy()[:, None] > controls["score"].to_numpy()
    error = np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    assert summary["auc_interval"] == pytest.approx(
        wins.mean() + error * np.array([-1.96, 1.96]), abs=1e-4
    )
    assert (
        summary["confusion"] == pd.crosstab(table["label"], table["predicted"]).to_numpy().tolist()
    )

"""What an assay panel's report tells the bench."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms

PRECURSORS = [f"hsa.mir.{number}" for number in (126, 122, 143, 145, 16, *range(500, 525))]
PRECURSORS[4] = "hsa.mir.16.1"


def fitted(shift=0.0, **options):
    """mir-126 is the marker, mir-122 follows it, and mir-16-1, -143 and -145 are the steadiest."""
    rng, ids = np.random.default_rng(0), [f"s{at}" for at in range(60)]
    tumour = np.arange(60) % 2
    noise = [0.5, 0.3, 0.2, 0.2, 0.05, *[0.6] * 25]
    logs = rng.normal([12, 0, 14, 14, 14, *[9] * 25], noise, (60, 30))
    logs[:, 0] += 2 * tumour
    logs[:, 1] += logs[:, 0]
    logs[:, 2:4] += shift * tumour[:, None]
    counts = pd.DataFrame((2**logs).round(), ids, PRECURSORS)
    cohort = ms.load(counts.assign(y=np.where(tumour, "tumour", "normal")), label="y")
    quick = {"permutations": 0, "repeats": 1, "folds": 2, "jobs": 1}
    return counts, ms.fit(cohort, assay=True, **quick, **options)


def test_each_member_has_what_is_needed_to_order_it():
    counts, result = fitted(only="hsa-mir-126")
    found = result.check("assays")
    marker = found.tables["assays"].loc["hsa-mir-126"]
    assert marker[["assay", "accession", "sequence", "stand_ins", "detected"]].tolist() == [
        "hsa-miR-126-3p",
        "MIMAT0000445",
        "UCGUACCGUGAGUAAUAAUGCG",
        "hsa-mir-122",
        1,
    ]
    rpm = counts["hsa.mir.126"] / counts.sum(axis=1) * 1e6
    assert marker["typical_rpm"] == pytest.approx(rpm.median())
    assert result.panel.references == ("hsa.mir.143", "hsa.mir.145")
    references = found.tables["references"]
    assert references["role"].tolist() == ["reference"] * 2 + ["runner-up"] * 5
    logs = np.log2(counts).sub(np.log2(counts).mean(axis=1), axis=0)["hsa.mir.143"]
    assert references.loc["hsa-mir-143", "deviation"] == pytest.approx(logs.std(ddof=0))
    difference = abs(logs[1::2].mean() - logs[::2].mean())
    assert references.loc["hsa-mir-143", "difference"] == pytest.approx(difference)
    assert found.status == "ok"


def test_references_that_differ_between_the_classes_or_follow_red_cells_are_named():
    found = fitted(1.5, references="hsa-mir-143,hsa-mir-145")[1].check("assays")
    assert (found.status, "% with the class" in found.finding) == ("warning", True)
    found = fitted(references="hsa-mir-16-1")[1].check("assays")
    assert "haemolysis would raise hsa-mir-16-1" in found.finding


def test_members_that_one_assay_may_confuse_are_named_in_the_verdict():
    rng, tumour = np.random.default_rng(0), np.arange(40) % 2
    pair = ["hsa-miR-320c", "hsa-miR-320d"]
    others = [f"hsa-miR-{number}-5p" for number in (21, 16, 126, 143, 145, 122, 155, 223)]
    logs = pd.DataFrame(rng.normal(10, 0.4, (40, 10)), columns=pair + others)
    logs[pair] += 2 * tumour[:, None]
    counts = (2**logs).round().rename(index="s{}".format)
    cohort = ms.load(counts.assign(y=np.where(tumour, "tumour", "normal")), label="y")
    options = {"assay": True, "permutations": 0, "repeats": 1, "folds": 2, "jobs": 1}
    assert "hsa-miR-320c from hsa-miR-320d" in str(ms.fit(cohort, only=pair, **options).verdict)
    assert ms.fit(cohort, only=pair[0], **options).check("alike_members") is None

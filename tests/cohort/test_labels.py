import pytest

from mirsieve.cohort import load
from mirsieve.cohort.samples.labels import ordered_classes, recoded, stage_of
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError


@pytest.mark.parametrize(
    ("half", "stages"),
    [
        ("early", ["I", "IA1", "Stage IIB", "stage_ii", "2a", "1.0", "I/II NOS", "pStage II"]),
        ("late", ["III", "stage iiic", "IIIC2", "STAGE IVA", "4", "FIGO IIIb", "III-IV", "\u2163"]),
        (None, ["0", "Stage 0a", "IS", "Stage IS", "Tis", "Stage X", "II-III", "T2", "12", "V"]),
    ],
)
def test_stages(half, stages):
    assert {stage: stage_of(stage) for stage in stages} == dict.fromkeys(stages, half)


def test_spellings_are_one_class_and_placeholders_none():
    values = ["Tumor", "tumor", "TUMOR", "Tumor", "Unknown", "None", "ER+", "ER-", "-1", "1"]
    expected = ["Tumor"] * 4 + [None, "None", "ER+", "ER-", "-1", "1"]
    assert recoded(values, "y", None, Log()) == expected
    assert recoded(values[::-1], "y", None, Log()) == expected[::-1]


@pytest.mark.parametrize(
    "pair",
    [
        *[
            "normal/Cancer",
            "control/AD",
            "0/1",
            "-1/1",
            "no/Yes",
            "non-responder/Responder",
            "early/late",
        ],
        *[
            "low/high",
            "ER-/ER+",
            "wild-type/mutant",
            "benign/adenocarcinoma",
            "normal/benign",
            "G2/G10",
        ],
        *[
            "primary/metastatic",
            "healthy/abnormal",
            "False/True",
            "pre/post",
            "HD/CRC",
            "control/HD",
        ],
        "normal/non-small cell lung cancer",
        "TUMOR FREE/WITH TUMOR",
        "tumor adjacent/tumor",
    ],
)
def test_the_names_decide_the_positive_class(pair):
    negative, positive = pair.split("/")
    for labels in ([negative, positive, positive], [positive, negative, negative]):
        assert ordered_classes(labels, None, Log()) == (negative, positive)


def test_positive_overrides_the_names():
    assert ordered_classes(["normal", "tumour"], "NORMAL", Log()) == ("tumour", "normal")
    with pytest.raises(InputError, match='"tumr"` is not a class'):
        ordered_classes(["normal", "tumour"], "tumr", Log())


@pytest.mark.parametrize(
    "recode",
    [
        ["low=g1,G2", "high=G3, poor"],
        {"low": ["G1", "G2"], "high": "G3, poor"},
        {"G1": "low", "G2": "low", "G3, poor": "high"},
    ],
)
def test_recoding(recode):
    found = recoded(["G1", "G2", "G3, poor", "GX", None], "grade", recode, Log())
    assert found == ["low", "low", "high", None, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "tisue"}, "no column 'tisue'. Closest: 'tissue'"),
        ({"recode": ["a=tumour", "b=norml"]}, "'norml', which is not a value"),
        ({"recode": ["a=tumour", "b=tumour"]}, "in both"),
        ({"recode": "tumour"}, "NAME=VALUE"),
        ({"recode": "stage"}, "finds no stage"),
        ({"scale": "log2"}, "`scale=` cannot be 'log2'"),
    ],
)
def test_mistakes_are_named(study, options, message):
    with pytest.raises(InputError, match=message):
        load(*study, **{"label": "tissue", **options})

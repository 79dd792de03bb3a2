import pytest

from mirsieve import load
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.guess.samples.classes import class_order
from mirsieve.study.samples.labels import ClassOrder, recoded, stage_of


@pytest.mark.parametrize(
    ("half", "stages"),
    [
        ("early", ["I", "IA1", "Stage IIB", "stage_ii", "2a", "1.0", "I/II NOS", "pStage II"]),
        ("late", ["III", "stage iiic", "IIIC2", "STAGE IVA", "4", "FIGO IIIb", "III-IV", "\u2163"]),
        ("late", ["IIIA1(i)", "Stage IIIA1 (ii)", "IIIC1r", "IIIC2p", "IIIES", "IIIS", "IVBE"]),
        ("early", ["IE", "IIEA", "IIBX", "IAm", "IC3"]),
        (
            None,
            ["IX", "0", "Stage 0a", "IS", "Stage IS", "Tis", "Stage X", "II-III", "T2", "12", "V"],
        ),
    ],
)
def test_stages(half, stages):
    assert {stage: stage_of(stage) for stage in stages} == dict.fromkeys(stages, half)


def test_spellings_are_one_class_and_placeholders_none():
    values = ["Tumor", "tumor", "TUMOR", "Tumor", "Unknown", "None", "ER+", "ER-", "-1", "1"]
    expected = ["Tumor"] * 4 + [None, "None", "ER+", "ER-", "-1", "1"]
    assert recoded(values, "y", None, Log()) == expected
    assert recoded(values[::-1], "y", None, Log()) == expected[::-1]


PLAIN = (
    "normal/Cancer; control/AD; 0/1; -1/1; no/Yes; N/Y; False/True; early/late; low/high; ER-/ER+; "
    "ER_negative/ER_positive; benign/adenocarcinoma; normal/benign; healthy/abnormal; control/HD; "
    "normal/non-small cell lung cancer; HealthyControl/BreastCancer; non-tumour/HCC; N/T; "
    "healthy/not healthy; TUMOR FREE/WITH TUMOR; Alive/Dead; low risk/high risk"
)
UNCLEAR = (
    "Normotensive/Pre-eclampsia; Peri-tumor/HCC; survivor/non-survivor; CN/AD; HD/CRC; G2/G10; "
    "non-responder/Responder; wild-type/mutant; primary/metastatic; pre/post; LumA/LumB; 1/2; "
    "tumor adjacent/tumor; paracancerous/HCC; untreated/treated; group 0/group 1; colon/rectum; "
    "adenoma/carcinoma; Basal/Paraganglioma; healthy control/disease control"
)


@pytest.mark.parametrize("pair", [*PLAIN.split("; "), *UNCLEAR.split("; ")])
def test_the_names_order_the_classes_but_only_plain_ones_support_a_claim(pair):
    negative, positive = pair.split("/")
    is_plain = pair in PLAIN.split("; ")
    for labels in ([negative, positive, positive], [positive, negative, negative]):
        log = Log()
        assert class_order(labels, None, log) == ClassOrder((negative, positive), is_plain)
        decision = log.decisions[-1]
        assert (decision.chosen, decision.alternatives) == (positive, (negative,))
        assert decision.sure == is_plain


def test_positive_overrides_the_names():
    assert class_order(["CN", "AD"], "cn", Log()) == ClassOrder(("AD", "CN"), True)
    with pytest.raises(InputError, match='"tumr"` is not a class'):
        class_order(["normal", "tumour"], "tumr", Log())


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
def test_mistakes_are_named(small_study, options, message):
    with pytest.raises(InputError, match=message):
        load(*small_study, **{"label": "tissue", **options})

"""Reading signatures: formulas, lists and tables."""

import math
import random

import pandas as pd
import pytest

from mirsieve import InputError
from mirsieve.panel.signature_sources import read_signatures

A, B = "miR-21", "miR-126"


def read(source, scale=None):
    [signature] = read_signatures(source, scale).values()
    return signature


def weights(source):
    signature = read(source)
    return dict(zip(signature.mirnas, signature.weights, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "0.4 \u00d7 miR-21 \u2212 0.3 \u00d7 miR-126",
        "0.4*miR-21-0.3*miR-126",
        "0.4miR-21\u22120.3miR-126",
        "0,4 x miR\u201121 \u2013 0,3 x miR\u2011126",
        "0\u00b74\u00b7miR-21 - 0\u00b73\u00b7miR-126",
        "Risk score = (0.4 \u00d7 expression of miR-21) + (\u22120.3 \u00d7 level of miR-126).",
        "PI: [the expression level of miR-21 * 0.4] + [miR-126 expression * (-0.3)]",
        "logit(p = HCC) = (0.4) ExpmiR-21 + (-0.3) EXP(miR-126)",
        "score = logit(P) =\n  0.4 * miR-21\n  - 0.3 * miR-126\n",
        "risk = 0.4xmiR-21 - miR-126x0.3;",
        "ln(p/(1-p)) = 0.4 E(miR-21) - 0.3 EmiR-126",
        '"miR-21 (0.4) + miR-126 (-0.3)"',
        "miR-21*0.4 +\nmiR-126*-0.3",
        "4e-1 miR-21 - 3 \u00d7 10\u22121 \u00d7 miR-126",
        "4 \u00d7 10\u207b\u00b9 miR-21 - 30*10^(-2) miR-126",
        "(4 miR-21 - 3 miR-126) / 10",
        "0.1 miR-21 + 0.3 (miR-21 - miR-126)",
        "0.4 log2(miR-21 + 1) - 0.3 log2(miR-126 + 1)",
        "miR-21 (0.4), miR-126 (\u22120.3)",
        "miR-21: 0.4; miR-126: -0.3",
        "miR-21 = 0.4\nmiR-126 = -0.3",
        "miR-21,0.4\r\nmiR-126,-0.3\r\n",
        "# from a paper\nmiR-21\t0.4\nmiR-126\t-0.3",
    ],
)
def test_one_formula_in_many_printings(text):
    assert weights(text) == pytest.approx({A: 0.4, B: -0.3})
    assert (read(text).intercept, read(text).scale) == (0, "log2")


def test_a_published_table_of_models():
    """As printed under Table 2 of Asakura et al. (2020), doi:10.1038/s42003-020-0863-y."""
    text = (
        "model1: (0.491213) \u00d7 miR-17-3p \u2212 2.49845.\n"
        "model2: (\u22123.56049) \u00d7 miR-1268b + (1.99039) \u00d7 miR-6075 + 16.7999.\n"
        "model3: (\u22123.87517) \u00d7 miR-1268b + (2.28137) \u00d7 miR-6075 + "
        "(\u22120.81776) \u00d7 miR-6858-5p + 23.5615.\n"
    )
    assert {name: model.formula() for name, model in read_signatures(text).items()} == {
        "model1": "0.491213 * log2(miR-17-3p) - 2.49845",
        "model2": "-3.56049 * log2(miR-1268b) + 1.99039 * log2(miR-6075) + 16.7999",
        "model3": "-3.87517 * log2(miR-1268b) + 2.28137 * log2(miR-6075) "
        "- 0.81776 * log2(miR-6858-5p) + 23.5615",
    }


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("miR-21/miR-10b ratio", "log2(miR-21) - log2(miR-10b)"),
        ("2 log10(miR-21 / miR-10b)", "2 * log10(miR-21) - 2 * log10(miR-10b)"),
        ("miR-21 - miR-126", "z(miR-21) - z(miR-126)"),
        ("up: miR-21, miR-155\ndown: miR-375", "z(miR-21) + z(miR-155) - z(miR-375)"),
        ("miR-21 \u2191, miR-375 (down-regulated)", "z(miR-21) - z(miR-375)"),
        ("+miR-21, -miR-375", "z(miR-21) - z(miR-375)"),
        ("1.5 - 2 \u0394Ct(miR-21) + miR-16 Cq", "-2 * Ct(miR-21) + Ct(miR-16) + 1.5"),
        ("\u0394Ct(miR-21 - miR-16)", "Ct(miR-21) - Ct(miR-16)"),
        ("2*miR-21* + miR-9-3*3", "2 * log2(miR-21*) + 3 * log2(miR-9-3)"),
        ("2*miR-16-1.5*let-7a-2", "2 * log2(miR-16) - 1.5 * log2(let-7a-2)"),
        ("has-mir-137, miRNA-21-5p and hsa_mir_146b", "hsa-mir-137, miRNA-21-5p, hsa_mir_146b"),
        ("miR-218-5p, -142-3p and -150", "miR-218-5p, miR-142-3p, miR-150"),
        ("hsa.let.7a.1 hsa.mir.9.3\nMIMAT0000076", "hsa.let.7a.1, hsa.mir.9.3, MIMAT0000076"),
        ("miR-21", "miR-21"),
        ("- miR-21\n- miR-126", "miR-21, miR-126"),
        ("1. miR-21 up\n2. miR-126 down", "z(miR-21) - z(miR-126)"),
        ("+ miR-21\n- miR-126", "z(miR-21) - z(miR-126)"),
        ("Risk: miR-21\nProtective: miR-126", "z(miR-21) - z(miR-126)"),
        ("0.5 * 2\u2212\u0394Ct(miR-21) + 2^-dCt miR-9", "0.5 * linear(miR-21) + linear(miR-9)"),
    ],
)
def test_what_was_understood_reads_back(text, understood):
    assert read(text).formula() == understood
    assert read(understood).formula() == understood


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("0.4 * miR-21 + 0.02 * age", "character 23 ('age')", "no miRNA, number"),
        ("0.4 * miR-21 0.3 * miR-126", "character 14", "without an operator"),
        ("0.4 * miR-21 * miR-126", "character 14", "multiplied"),
        ("0.4 * miR-21 + 0.3 * miR-126 [12]", "character 30", "citation"),
        ("(0.4 * miR-21) + (0.3 * miR-126) (2)", "character 34", "citation"),
        ("0.5 * 2-\u0394\u0394Ct(miR-21) + 3", "character 5", "power"),
        ("0.4*miR-21+0.3*miR-126-2", "character 16", "spaces around"),
        ("miR-21 - 0.4\nmiR-126 - 0.3", "line 1, character 8", "dash or a sign"),
        ("miR-21, 126", "character 9", "whole name"),
        ("(0.4 * miR-21 - miR-126", "character 1 ", "not closed"),
        ("0.4 * miR-21) - miR-126", "character 13", "closes none"),
        ("0.4 * miR-21 +", "its end", "was expected"),
        ("0.4 * miR-21^2", "character 13", "no miRNA, number"),
        ("0.4 miR-21\n+ 1 000 miR-126", "line 2, character 5", "two numbers"),
        ("miR-221/222", "character 8", "whole name"),
        ("(miR-21 + miR-155) / miR-16", "character 20", "ratio"),
        ("2 * miR-21 / 0", "character 12", "whole name"),
        ("Ct(miR-21) - 2 miR-16", "character 12", "different scales"),
        ("log2(miR-21 + miR-16)", "character 1 ", "one miRNA"),
        ("p = 1 / (1 + exp(2 - miR-21))", "character 14", "exponential"),
        ("0.4 * miR-21 > 3", "character 14", "no miRNA, number"),
        ("miR-21 up, miR-126", "character 12", "all or none"),
        ("miR-21, 126, 155", "character 9", "whole name"),
        ("miR-21 + __import__('os').getcwd()", "character 10", "no miRNA, number"),
        ("(" * 99 + "miR-21" + ")" * 99, "character 31", "too deeply"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_place(text, place, cause):
    with pytest.raises(InputError) as error:
        read(text)
    assert place in str(error.value)
    assert cause in str(error.value)


NAMES = ["miR-21", "hsa-miR-126-3p", "hsa-mir-9-3", "let-7a", "miRNA-30b-5p", "hsa_mir_146b"]
NAMES += ["miR-548f-1", "miR-1"]


def printed(rng):
    """A random formula in a random style, with the weights and the intercept that it has."""
    names = rng.sample(NAMES, rng.randint(2, 6))
    truth = {name: rng.choice([-1, 1]) * rng.randint(1, 9999) / 1000 for name in names}
    intercept = rng.choice([0, rng.randint(-999, 999) / 100])
    minus, space = rng.choice("-\u2212\u2013"), rng.choice(["", " ", "\u00a0"])
    times, hyphen = space + rng.choice("*\u00d7") + space, rng.choice("-\u2010\u2011")
    member = rng.choice(["{}", "expression of {}", "{} level", "Exp({})"])
    term = rng.choice(["{0}{1}{2}", "{2}{1}{0}", "({0}{1}{2})", "{0} {2}"])
    decimal, bracket_signs = rng.choice(".,"), rng.random() < 0.5

    def signed(number, write):
        digits = f"{abs(number):.3f}".replace(".", decimal)
        if number < 0 and bracket_signs:
            return f"{space}+{space}{write(f'({minus}{digits})')}"
        return f"{space}{minus if number < 0 else '+'}{space}{write(digits)}"

    parts = [
        signed(weight, lambda digits, shown=shown: term.format(digits, times, shown))
        for name, weight in truth.items()
        for shown in [member.format(name.replace("-", hyphen))]
    ]
    if intercept:
        parts.insert(rng.choice([0, len(parts)]), signed(intercept, str))
    return rng.choice(["", "Risk score = "]) + "".join(parts), truth, intercept


def test_random_printings_give_their_weights():
    rng = random.Random(0)
    for _ in range(2000):
        text, truth, intercept = printed(rng)
        assert weights(text) == pytest.approx(truth), text
        assert read(text).intercept == pytest.approx(intercept), text


def test_damaged_formulas_are_refused_or_read_back_the_same():
    rng, n_refused = random.Random(1), 0
    for _ in range(2000):
        text = printed(rng)[0]
        start = rng.randrange(len(text))
        text = text[:start] + rng.choice(["", *"()/*-,=\n9e"]) + text[start + rng.randint(0, 3) :]
        try:
            signatures = read_signatures(text).values()
        except InputError:
            n_refused += 1
            continue
        for signature in signatures:
            assert read(signature.formula()).formula() == signature.formula(), text
    assert 200 < n_refused < 1800


@pytest.mark.parametrize(
    "content",
    [
        "mirna,coefficient\nmiR-21,0.4\nmiR-126,-0.3\n",
        "Table 2\n\nMicroRNA;Coef;P value\nmiR\u201121;0,4;0,01\nmiR\u2011126;\u22120,3;0,02\n",
        f"miRNA\tHR\nmiR-21\t{math.exp(0.4)}\nmiR-126\t{math.exp(-0.3)}\n",
        "miRNA,HR,\u03b2\nmiR-21,1.49,0.4\nmiR-126,0.74,-0.3\n",
        "\ufeffRisk score = 0.4 \u00d7 miR-21 \u2212 0.3 \u00d7 miR-126\n",
        "Our signature\n0.4 \u00d7 miR-21 \u2212 0.3 \u00d7 miR-126\n",
        "miR-21,0.4\nmiR-126,-0.3\n",
        "miRNA,Coefficient (SE)\nmiR-21,0.4 (0.1)**\nmiR-126,\u2212 0.3 (0.1)\nmiR-9,0\n",
        f"miRNA,HR (95% CI)\nmiR-21,{math.exp(0.4)} (1.2-1.9)\nmiR-126,{math.exp(-0.3)} [0.5-1]\n",
        "signature,formula\ntheirs,0.4 * miR-21 - 0.3 * miR-126\n",
    ],
)
def test_files(tmp_path, content):
    (file := tmp_path / "theirs.txt").write_text(content, encoding="utf-8")
    assert weights(file) == pytest.approx({A: 0.4, B: -0.3})
    assert read(str(file)).name == "theirs"


def test_a_table_of_several_signatures(tmp_path):
    table = pd.DataFrame(
        [
            *[("weights", A, 0.4), ("weights", "(Intercept)", 2), ("weights", B, -0.3)],
            *[("signs", A, "up"), ("signs", B, "-1"), ("names", A, None), ("names", B, None)],
        ],
        columns=["signature", "mirna", "coefficient"],
    )
    table.to_csv(tmp_path / "all.csv", index=False)
    table.to_excel(tmp_path / "all.xlsx", index=False)
    for source in (table, tmp_path / "all.csv", tmp_path / "all.xlsx"):
        assert [signature.formula() for signature in read_signatures(source).values()] == [
            "0.4 * log2(miR-21) - 0.3 * log2(miR-126) + 2",
            "z(miR-21) - z(miR-126)",
            "miR-21, miR-126",
        ]
    assert read(f"{tmp_path / 'all.csv'}:signs").kind == "directions"
    assert read(f"{tmp_path / 'all.xlsx'}:names").kind == "names"
    with pytest.raises(InputError, match=r"no signature 'sign'. Closest: 'signs'"):
        read(f"{tmp_path / 'all.csv'}:sign")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"mirna": [A, B], "effect": [0.4, -0.3]}, "no column headed coefficient"),
        ({"mirna": [A, B], "coefficient": [0.4, None]}, "all or none"),
        ({"mirna": [A, "age"], "coefficient": [0.4, 1]}, "lists 'age'"),
        ({"mirna": [A, A], "coefficient": [0.4, 1]}, "twice"),
        ({"mirna": [A, B], "coefficient": [0, 0]}, "not all 0"),
        ({"mirna": [A, B], "HR": [2, -1]}, "above 0"),
        ({"mirna": [A, B], "coefficient": ["0.4", "-"]}, "all or none"),
        ({"mirna": [A, B], "direction": [1, 0]}, "a direction is"),
        ({"mirna": [A, B], "weight": [0.4, 0.3], "direction": ["up", "down"]}, "opposite"),
        ({"mirna": [A, B], "logFC": [2, -1], "B": [9, 7]}, "no column headed coefficient"),
        ({"model": list("aab"), "mirna": [A, B, "miR-9"], "coef": [1, 2, 3]}, "into groups"),
    ],
)
def test_tables_that_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        read(pd.DataFrame(columns))


def test_a_worksheet_without_a_header(tmp_path):
    file = tmp_path / "theirs.xlsx"
    pd.DataFrame([(A, 0.4), (B, -0.3)]).to_excel(file, index=False, header=False)
    assert weights(file) == {A: 0.4, B: -0.3}


def test_python_objects_and_missing_files():
    assert weights({A: 0.4, B: -0.3}) == {A: 0.4, B: -0.3}
    for names in ([A, B], pd.Index([A, B]), pd.Series([A, B])):
        assert read(names).formula() == f"{A}, {B}"
    for missing in ("miR-21 signature.txt", "results"):
        with pytest.raises(InputError, match="does not exist"):
            read(missing)


def test_a_scale_is_given_only_where_the_formula_has_none():
    assert read("2 miR-21", "ct").formula() == "2 * Ct(miR-21)"
    with pytest.raises(InputError, match="says its own scale"):
        read("2 Ct(miR-21)", "log2")

import pytest

import mirsieve as ms
from mirsieve.report.content.sections import view_of


def test_the_numbers_at_risk_are_those_of_the_curves(result):
    axes = ms.plot.kaplan_meier(result).axes[0]
    numbers = [int(text.get_text()) for text in axes.texts if text.get_text().isdigit()]
    months = 12 * axes.get_xticks()
    first = result.predictions.query("repeat == 1").drop_duplicates("patient")
    low, high = numbers[: len(months)], numbers[len(months) :]
    assert [a + b for a, b in zip(low, high, strict=True)] == [
        (first["time"] >= time).sum() for time in months
    ]


def test_the_page_and_files_of_a_fit(result, tmp_path):
    ms.save(result, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for title in ("Survival by risk group", "Hazard ratios", "Accuracy at each time"):
        assert title in page
    assert (
        f"{result.performance.hazard_ratio.value:.2f}"
        in view_of("c_index").answers(result)["univariable"]
    )
    assert "age" in view_of("c_index").answers(result)["multivariable"]
    curves = result.tables()["kaplan_meier"]
    assert curves.groupby("risk_group")["at_risk"].max().sum() == 120


def test_a_figure_of_survival_refuses_anything_else(result):
    with pytest.raises(ms.InputError, match="of survival"):
        ms.plot.kaplan_meier(result.cohort)

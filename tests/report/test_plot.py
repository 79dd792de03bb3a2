import io
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import mirsieve as ms
from mirsieve.report import plot
from mirsieve.report.figures.boxes import box_grid
from mirsieve.report.figures.canvas import chart, styled
from mirsieve.report.figures.classes import ClassLines
from mirsieve.report.figures.levels import class_heat_map
from mirsieve.report.figures.style import all_shortened, text_width
from mirsieve.simulate import Population


def texts(figure):
    return [node.text for node in ElementTree.fromstring(figure.svg()).iterfind(".//{*}text")]


def test_roc_has_the_area_that_is_reported(fitted):
    x, y = plot.roc(fitted).axes[0].lines[1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(fitted.auc, abs=1e-3)


def test_confusion_has_true_classes_in_rows(fitted):
    shares = plot.confusion(fitted).axes[0].collections[0].get_array()
    first_call = fitted.predictions.assign(right=lambda t: t["label"] == t["predicted"])
    right = first_call.groupby(["label", "patient"])["right"].mean().groupby("label").mean()
    assert shares.diagonal().tolist() == pytest.approx(right[list(fitted.panel.classes)].tolist())
    assert shares.sum(axis=1).tolist() == pytest.approx([1, 1])


def test_a_plot_fills_the_axes_that_it_is_given(fitted):
    own = Figure(figsize=(8, 4))
    left, right = own.subplots(1, 2)
    place = right.bbox.frozen()
    assert plot.roc(fitted, ax=right) is own
    assert not left.lines
    assert place.containsx(right.bbox.x0)
    assert right.bbox.width == pytest.approx(right.bbox.height)
    np.testing.assert_equal(right.lines[1].get_data(), plot.roc(fitted).axes[0].lines[1].get_data())


def test_a_rare_class_is_not_squeezed_into_a_corner(cohort):
    options = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 1, "jobs": 1}
    result = ms.fit(cohort, prevalence=0.01, **options)
    for draw in (plot.calibration, plot.decision_curve):
        axes = draw(result).axes[0]
        across = (axes.transData - axes.transAxes).transform((0.01, 0.01))[0]
        assert 0.2 < across < 0.8


def test_of_very_many_classes_the_worst_are_named():
    aucs = np.random.default_rng(0).permutation(20)
    lines = ClassLines([f"class {auc}" for auc in aucs], aucs)
    assert set(lines.key()) == {*(f"class {auc}" for auc in range(7)), "13 with higher AUCs"}


def test_a_heat_map_of_classes_has_each_median_in_its_named_row():
    rng, classes = np.random.default_rng(0), list("abcde")
    labels = pd.Series(np.repeat(classes, 8))
    values = pd.DataFrame(
        {f"{name}{n}": rng.normal(9 * (labels == name)) for n in (1, 2) for name in classes}
    )
    axes = class_heat_map(values, labels, classes).axes[0]
    rows = [text.get_text() for text in axes.texts[:10]]
    assert [classes[at] for at in axes.collections[0].get_array().argmax(axis=1)] == [
        row[0] for row in rows
    ]
    assert [row[0] for row in rows[::2]] == [row[0] for row in rows[1::2]]


def test_text_is_measured_as_it_is_drawn():
    text = "Wmil hsa-miR-139 \N{MINUS SIGN}0.5 Ж"
    figure, axes = chart()
    with styled():
        drawn = [axes.text(0, 0, text, weight=weight) for weight in ("normal", "bold")]
        inches = [one.get_window_extent().width / figure.dpi for one in drawn]
    assert inches == pytest.approx([text_width([text]), text_width([text], bold=True)], rel=0.02)


def test_boxes_find_labels_by_id_and_match_matplotlibs_own():
    rng = np.random.default_rng(0)
    labels = pd.Series(["a"] * 30 + ["b"] * 30, [f"s{n}" for n in range(60)])
    values = pd.DataFrame({"miR": rng.standard_t(2, 60) + 5 * (labels == "b")})
    figure = box_grid(values.sample(frac=1, random_state=0), labels, ["a", "b"], "level")
    _, whiskers, medians, _ = figure.axes[0].collections
    drawn = [
        np.r_[ends.vertices[[0, 1, 3, 4], 0], median.vertices[0, 0]]
        for ends, median in zip(whiskers.get_paths(), medians.get_paths(), strict=True)
    ]
    expected = [
        [box[key] for key in ("whislo", "q1", "q3", "whishi", "med")]
        for box in matplotlib.cbook.boxplot_stats([values["miR"][:30], values["miR"][30:]])
    ]
    ticks = [text for text in figure.axes[0].texts if text.get_text().isdigit()]
    to_inches = np.polynomial.Polynomial.fit(
        [float(text.get_text()) for text in ticks], [text.get_position()[0] for text in ticks], 1
    )
    np.testing.assert_allclose(drawn, to_inches(np.array(expected)))


def test_named_mirnas_are_found_in_any_spelling_or_refused(ranking, fitted):
    name = ranking.table.index[-1]
    assert name in texts(plot.box_plots(ranking, name.lower()))
    with pytest.raises(ms.InputError, match="no miRNA 'miR-nowhere'"):
        plot.box_plots(ranking, ["miR-nowhere"])
    with pytest.raises(ms.InputError, match="not a marker"):
        plot.box_plots(fitted, name)


def test_volcano_colours_the_discoveries_and_names_the_best(ranking):
    figure = plot.volcano(ranking)
    table = ranking.table[ranking.table["q_value"] <= 0.05]
    higher = table.loc[table["highest_in"] == "tumour", "log2_fold_change"]
    assert len(table) > len(higher) > 0
    assert figure.axes[0].lines[-1].get_xdata().tolist() == higher.tolist()
    assert set(ranking.table.index[:8]) <= set(texts(figure))


def test_a_figure_that_does_not_apply_says_why(cohort, hostile_fit, comparison):
    with pytest.raises(ms.InputError, match="no permutation test"):
        plot.permutation(hostile_fit)
    with pytest.raises(ms.InputError, match="no 'batch'"):
        plot.pca(ms.explore(cohort), by="batch")
    with pytest.raises(ms.InputError, match="tunes nothing"):
        plot.tuning(comparison.rungs["plain-lda"])


def test_figures_neither_follow_nor_change_the_users_settings(fitted):
    usual = plot.size_curve(fitted).svg()
    own = {"text.usetex": True, "font.size": 30, "axes.grid": True, "figure.autolayout": True}
    with matplotlib.rc_context(own):
        before = dict(matplotlib.rcParams.copy())
        figure = plot.size_curve(fitted)
        assert isinstance(figure, Figure)
        assert figure._repr_svg_() == usual
        assert dict(matplotlib.rcParams.copy()) == before


def test_plot_is_there_in_a_new_interpreter_and_needs_no_pyplot():
    code = "import sys, mirsieve as ms; ms.plot.roc;"
    code += "from mirsieve.report.figures.canvas import chart;"
    code += "chart()[0].svg(); sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_odd_names_stay_text_and_give_no_warnings(hostile_fit, hostile):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        figure = plot.precision_recall(hostile_fit)
        figure.savefig(io.BytesIO(), format="png", dpi=40)
        assert hostile["normal"] in texts(figure)


@pytest.mark.parametrize(
    "pattern",
    ["{}" + "x" * 50, "x" * 50 + "{}", "x" * 40 + "{}" + "x" * 40, "肿" * 9000 + "{}"],
    ids=["start", "end", "middle", "wide"],
)
def test_shortened_names_fit_and_stay_distinct(pattern):
    short = all_shortened([pattern.format(number) for number in range(12)], 1.0)
    assert len(set(short)) == 12
    assert text_width(short) <= 1.0


def test_lines_join_each_patients_samples_and_no_others(ranking):
    def lines(figure):
        collections = figure.axes[0].collections
        return [line for part in collections if part.zorder == 0 for line in part.get_segments()]

    study = Population(n_mirnas=20, effect=2).draw((8, 8))
    sheet = study.sheet[["diagnosis"]].copy()
    sheet["patient"] = "P" + sheet.groupby("diagnosis").cumcount().astype(str)
    cohort = ms.load(study.counts, sheet, label="diagnosis", group="patient")
    paired = ms.rank_cohort(cohort)
    mirna = paired.table.index[0]
    ends = np.array(lines(ms.plot.box_plots(paired, mirna)))[:, :, 0]
    levels = sheet.assign(level=paired.values[mirna]).pivot(index="patient", columns="diagnosis")
    assert ends.shape == (8, 2)
    assert np.corrcoef(ends.ravel(), levels.to_numpy().ravel())[0, 1] == pytest.approx(1)
    assert lines(ms.plot.box_plots(ranking)) == []

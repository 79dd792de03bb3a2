import pytest

import mirsieve as ms


@pytest.mark.parametrize("option", [{"mirnas": ["miR-21"]}, {"format": "rdata"}])
def test_an_option_that_a_result_would_ignore_is_refused(fitted, option, tmp_path):
    with pytest.raises(ms.InputError, match=f"{next(iter(option))}.*only for saving"):
        ms.save(fitted, tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_papers_are_refused_where_no_page_would_show_them(cohort, papers, tmp_path):
    with pytest.raises(ms.InputError, match="only for saving a fit, a ranking or a comparison"):
        ms.save(ms.explore(cohort), tmp_path, literature=papers)


def test_what_is_no_result_is_refused(cohort, tmp_path):
    with pytest.raises(ms.InputError, match="A Cohort cannot be saved"):
        ms.save(cohort, tmp_path)


def test_a_ranking_plots_the_mirnas_named(ranking, tmp_path):
    last = ranking.table.index[-1]
    ms.save(ranking, tmp_path, mirnas=[last])
    assert f">{last}<" in (tmp_path / "figures/box_plots.svg").read_text("utf-8")

"""Tables in which rows, wells or worksheets could be misread without a word."""

import pandas as pd
import pytest

import mirsieve as ms


def test_a_worksheet_for_each_class_is_one_answer_away(study, tmp_path):
    book = tmp_path / "groups.xlsx"
    with pd.ExcelWriter(book) as writer:
        for name, counts in study.counts.groupby(study.sheet["diagnosis"]):
            counts.T.to_excel(writer, sheet_name=name)
    inspection = ms.inspect(book)
    assert inspection.n_samples == len(study.counts)
    cohort = ms.load(book, label="source", **inspection.questions[0].answers[0].options)
    assert cohort.labels.to_dict() == study.sheet["diagnosis"].to_dict()


def test_a_row_that_lost_a_cell_is_not_taken_for_one_with_a_gap_at_its_end(study, tmp_path):
    lines = study.counts.T.to_csv().splitlines()
    name, _, rest = lines[5].split(",", 2)
    lines[5] = f"{name},{rest}"
    (tmp_path / "counts.csv").write_text("\n".join(lines) + "\n")
    with pytest.raises(ms.InputError, match=r"line 6 has .* where the header has"):
        ms.read_expression(tmp_path / "counts.csv")


@pytest.mark.parametrize(("kept", "omitted"), [("FALSE", "TRUE"), ("No", "Yes"), ("0", "1")])
def test_a_saved_study_leaves_out_wells_that_are_omitted_later(tmp_path, kept, omitted):
    wells = pd.DataFrame(
        [
            (f"S{sample}", f"hsa-miR-{mirna}-5p", mirna + 0.3 * sample + replicate, kept)
            for sample in range(8)
            for mirna in (21, 26, 28)
            for replicate in (0.0, 0.1)
        ],
        columns=["Sample Name", "Target Name", "CT", "Omit"],
    )
    wells.to_csv(tmp_path / "plate.csv", index=False)
    ms.inspect(tmp_path / "plate.csv").save(tmp_path / "study.toml")
    wells.loc[1, ["CT", "Omit"]] = 33.0, omitted
    wells.to_csv(tmp_path / "plate.csv", index=False)
    assert ms.load(tmp_path / "study.toml").expression.loc["S0", "hsa-miR-21-5p"] == 21.0

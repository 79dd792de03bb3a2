"""Layouts that a person writes, that the guesser writes, and the account of what is set aside."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mirsieve import inspect, load, read_expression, read_samples
from mirsieve.core.decisions import Log, OpenQuestionsError
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.layout import Layout, layouts_of
from mirsieve.frames import expression_table
from mirsieve.guess.layout import inputs as guesser
from mirsieve.study.files.inputs import open_source
from mirsieve.study.files.records import ReadHints
from mirsieve.study.tables.layout import read_input


def same(read, expected):
    pd.testing.assert_frame_equal(read, expected, check_names=False, check_like=True)


def obeyed(source, **keys):
    """What the reader alone makes of a source, and its questions."""
    log = Log()
    return read_input(open_source(source), Layout.of(keys), ReadHints(), log), log.questions


def wells(cts):
    rows = cts.rename_axis(index="Sample", columns="Target").stack().rename("Cq").reset_index()
    rows = rows.loc[rows.index.repeat(2)].reset_index(drop=True)
    rows["Cq"] += np.resize([-0.05, 0.05], len(rows))
    return rows.assign(Well=rows.index + 1, Task="UNKNOWN")


def book(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return path


def sample_files(count_table, write, columns):
    for name, row in count_table.iterrows():
        table = pd.DataFrame(columns(row)).rename_axis("id")
        folder = write(table.to_csv(), f"runs/{name}.csv").parent
    return folder


def test_a_layout_may_be_typed_as_flags():
    flags = ["shape=wide", "header_row=3", "skip=Length,total", "2.samples_in=rows"]
    keys = {"shape": "wide", "header_row": 3, "skip": ["Length", "total"]}
    assert layouts_of(flags, 2) == layouts_of([keys, keys | {"samples_in": "rows"}], 2)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"header": 3}, "no key 'header'. Closest: 'header_row'"),
        ({"shape": "tall"}, "cannot have shape 'tall'"),
        ({"header_row": "x"}, "row's number"),
        ({"measure": "reads"}, r"one \* in measure"),
        ({"sample_pattern": "("}, "regular expression"),
        ({"skip": ["S1O"]}, "no column 'S1O'.*Closest: 'S10'"),
        ({"tables": ["Final"]}, "no table 'Final'"),
        ({"header_row": 99}, "nothing in row 99"),
        ("wide", "KEY=VALUE"),
    ],
)
def test_a_wrong_layout_is_refused(layout, message, count_table, write):
    with pytest.raises(InputError, match=message):
        read_expression(write(count_table.T.to_csv()), layout=layout)


def test_the_reader_guesses_nothing(count_table, write):
    path = write(count_table.T.assign(Total=count_table.sum()).to_csv())
    with pytest.raises(Undecided):
        obeyed(path, shape="wide", samples_in="columns", mirna_column=1)
    keys = {"shape": "wide", "header_row": 1, "samples_in": "columns", "mirna_column": 1}
    assert "Total" in obeyed(path, **keys)[0].values.index
    same(obeyed(path, **keys, skip="Total")[0].values, count_table)


def test_a_table_that_no_guess_would_read(count_table, write, told):
    table = count_table.T.rename(index="probe 7|{}|v2".format, columns="/data/{}.bam".format)
    table.insert(0, "S00", 1)
    text = f"a,b,c,d,e,f,g,h,i,j,k,l\n{table.to_csv()}checksum{',1' * 11}\n"
    read, _ = obeyed(
        write(text),
        shape="wide",
        header_row=2,
        last_row=42,
        samples_in="columns",
        mirna_column=1,
        skip=["S00"],
        mirna_pattern=r"\|(.*)\|",
        sample_pattern=r"S\d+",
    )
    same(read.values, count_table)
    assert "Set aside 1 column, as the layout says: 'S00'" in told(read)
    assert "Skipped 1 row under the table" in told(read)


@pytest.mark.parametrize("turn", [lambda frame: frame, lambda frame: frame.T])
def test_names_in_separate_files(turn, count_table, write):
    path = write(turn(count_table).to_csv(header=False, index=False), "bare/values.csv")
    write("\n".join(count_table.columns), "bare/names.csv")
    write("\n".join(["id", *count_table.index]), "bare/ids.csv")
    write("\n".join("01" * 5), "bare/classes.csv")
    with pytest.raises(InputError):
        load(path, label="classes")
    assert list(read_expression(path.parent)) == list(count_table)
    layout = {"mirna_names": "names.csv", "sample_names": "ids.csv"}
    cohort = load(path, layout=layout | {"annotation_files": "classes.csv"}, label="classes")
    same(cohort.expression, count_table)
    assert cohort.labels.tolist() == list("01" * 5)


@pytest.mark.parametrize(("raw", "other"), [("reads_{}", "relreads_{}"), ("{}.count", "{}.anteil")])
def test_two_measures_of_each_sample_are_one_sample(raw, other, count_table):
    shares = count_table.div(count_table.sum(axis=1), axis=0)
    both = pd.concat([shares.rename(index=other.format), count_table.rename(index=raw.format)])
    same(read_expression(both.T), count_table)


def test_measures_under_unknown_headings_are_asked_about(count_table, answered):
    both = pd.concat(
        [count_table.rename(index="a_{}".format), (count_table / 7).rename(index="b_{}".format)]
    )
    first, second, each = answered(both.T, "each sample several times")
    same(first, count_table)
    same(second, count_table / 7)
    assert len(each) == 20


def test_a_column_of_flags_for_each_sample_is_no_sample(cts):
    flags = cts.map(lambda ct: "OK").rename(index="{} Flag".format)
    same(read_expression(pd.concat([cts.rename(index="{} Ct".format), flags]).T), cts)


def test_a_total_that_is_named_like_a_sample(count_table):
    same(read_expression(count_table.T.assign(S11=count_table.sum())), count_table)


def test_two_files_for_each_sample_are_not_two_samples(count_table, write, answered):
    for name, row in count_table.iterrows():
        write(row.to_csv(header=False), f"runs/{name}.counts.txt")
        folder = write((row / 7).to_csv(header=False), f"runs/{name}.rpm.txt").parent
    same(answered(folder, "2 tables fit")[0], count_table)


@pytest.mark.parametrize("classes", [("tumour", "normal"), ("CT", "AD"), ("Norm", "Tum")])
def test_paired_samples_are_no_measures(classes, count_table):
    names = [f"{tissue}_{number}" for number in range(5) for tissue in classes]
    assert list(read_expression(count_table.set_axis(names).T).index) == names


def test_a_measure_that_fits_few_columns_is_asked_about(count_table, write):
    keys = {"shape": "wide", "header_row": 1, "samples_in": "columns", "mirna_column": 1}
    path = write(count_table.T.to_csv())
    _, (question,) = obeyed(path, **keys, measure="S1*")
    assert "fits 1 of the 11 columns" in question.text
    assert not obeyed(path, **keys, measure="S1*", **question.answers[0].options["layout"])[1]


def test_a_folder_is_guessed_once(count_table, write, monkeypatch):
    folder = sample_files(count_table, write, lambda row: {"count": row, "rpm": row / 3})
    calls, draft_layout = [], guesser.draft_layout
    monkeypatch.setattr(guesser, "draft_layout", lambda *a: calls.append(a) or draft_layout(*a))
    same(read_expression(folder), count_table)
    same(load(sorted(folder.iterdir())).expression, count_table)
    assert len(calls) == 2


def test_files_with_several_tallies_are_one_question(count_table, write):
    folder = sample_files(count_table, write, lambda row: {"alle": row, "eindeutig": row // 2})
    for source in (folder, sorted(folder.iterdir())):
        with pytest.raises(OpenQuestionsError, match="facts about one sample") as asked:
            load(source)
        (question,) = asked.value.questions
        same(load(source, **question.answers[0].options).expression, count_table)


def test_the_reader_asks_when_most_files_go_unread(count_table, write, answered, told):
    folder = sample_files(count_table, write, lambda row: {"count": row})
    layout = {"shape": "per_sample", "header_row": 1, "mirna_column": "id", "value_column": "count"}
    read, (question,) = obeyed(folder, **layout, tables="S03.csv")
    assert "reads 1 of the 10 tables" in question.text
    assert "Set aside 9 of the 10 tables" in told(read)
    for given in (layout | {"tables": "S03.csv"}, {"tables": "S03.csv"}):
        only, everything = answered(folder, "reads 1 of the 10", layout=given)
        assert list(only.index) == ["S03"]
        same(everything, count_table)


def test_a_list_of_probes_does_not_hide_the_arrays(count_table, write, answered):
    probes = count_table.set_axis([f"ILMN_{3000 + n}" for n in range(40)], axis=1)
    folder = sample_files(probes, write, lambda row: {"signal": row})
    write(
        pd.DataFrame({"miRNA": count_table.columns, "n": range(40, 0, -1)}).to_csv(), "runs/GPL.txt"
    )
    same(answered(folder, "10 tables of one sample")[1], probes)


def test_the_reader_asks_when_most_rows_have_no_name(cts):
    rows = wells(cts)
    rows.loc[rows["Sample"].duplicated(), "Sample"] = ""
    keys = {"shape": "long", "mirna_column": "Target", "sample_column": "Sample"}
    keys |= {"value_column": "Cq", "repeats": "mean"}
    _, (question,) = obeyed(rows, **keys)
    assert "138 of the 144 rows" in question.text
    same(obeyed(rows, **keys, **question.answers[0].options["layout"])[0].values, cts)
    assert not obeyed(rows, **keys, **question.answers[1].options["layout"])[1]


def test_results_on_several_sheets(cts, tmp_path):
    def export(name, part):
        rows = wells(part)
        control = wells(part[:1]).assign(Sample="Pool", Task="POSITIVE_CONTROL")
        means = rows.groupby(["Sample", "Target"], as_index=False)["Cq"].mean()
        summary = means.rename(columns={"Cq": "Cq Mean"})
        results = pd.concat([rows, control])
        return book(tmp_path / name, Summary=summary, Results=results, Calls=rows.assign(Call="+"))

    same(read_expression(export("a.xlsx", cts[:3])), cts[:3])
    export("b.xlsx", cts[3:])
    same(read_expression(tmp_path), cts)


def test_a_sheet_for_each_sample_and_one_for_all(count_table, tmp_path, answered):
    each = {name: row.rename("count").reset_index() for name, row in count_table.iterrows()}
    same(
        read_expression(book(tmp_path / "a.xlsx", **each, all=count_table.T.reset_index())),
        count_table,
    )
    path = book(tmp_path / "b.xlsx", **each, all=(count_table + 1).T.reset_index())
    assert {read.iloc[0, 0] - count_table.iloc[0, 0] for read in answered(path, "2 tables")} == {
        0,
        1,
    }


@pytest.mark.parametrize("notes", ["", "# Notes\n#\tX:\tfirst kind\n\n# Batch\t\t#\n"])
def test_numbered_people_with_their_ct_under_cycle(notes, cts, table):
    cts = cts.iloc[:, :2].assign(U6=cts.iloc[:, 2]).set_axis(list("123456"))
    rows = wells(cts).assign(Kind=lambda rows: np.where(rows["Sample"] < "4", "X", "Y"))
    header = ["#Assay", "Person", "Cycle", "Kind"]
    text = rows[["Target", "Sample", "Cq", "Kind"]].to_csv(sep="\t", index=False, header=header)
    read = table(notes + text)
    same(read.values, cts)
    assert (read.scale, "".join(read.annotations["Kind"])) == ("ct", "XXXYYY")


@pytest.mark.parametrize("heading", ["Sample", "Muestra"])
def test_a_title_as_wide_as_the_table(heading, write):
    path = write(f"Study 12, March\n\n{heading},dx\nS1,case\nS2,control\nS3,case\n")
    assert read_samples(path)["dx"].to_dict() == {"S1": "case", "S2": "control", "S3": "case"}


def test_numbers_that_head_a_sideways_sheet_are_ids(count_table, write):
    count_table.index = pd.Index([str(101 + n) for n in range(10)], name="Muestra")
    sheet = write(
        pd.DataFrame({"Grupo": ["case", "control"] * 5}, count_table.index).T.to_csv(), "s.csv"
    )
    same(load(write(count_table.to_csv()), sheet, label="Grupo").expression, count_table)


def test_unknown_words_for_an_omitted_well_are_asked_about(cts, answered):
    rows = wells(cts).assign(Omit="EPÄTOSI")
    rows.loc[:1, ["Cq", "Omit"]] = [38.5, "TOSI"]
    cts.iloc[0, 0] = np.nan
    same(answered(rows, "words that are not known")[0], cts)


def test_a_saved_layout_is_read_without_the_guesser(cts, write, tmp_path):
    write(cts.iloc[:, :6].to_csv(), "cards/A.csv")
    write("Card B\n" + cts.iloc[:, 6:].T.assign(Mean=cts.mean()).to_csv(), "cards/B.csv")
    write("Run on Monday.\n", "cards/notes.txt")
    sheet = write(pd.DataFrame({"dx": ["case", "control"] * 3}, cts.index).to_csv(), "sheet.csv")
    inspect(tmp_path / "cards", sheet, label="dx", scale="ct").save(tmp_path / "study.toml")
    code = (
        "import sys, mirsieve as ms; values = ms.load(sys.argv[1]).expression;"
        "print(*values.shape, round(values.sum().sum(), 2), 'mirsieve.guess' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "study.toml"])
    assert printed.decode().split() == ["6", "12", str(round(cts.sum().sum(), 2)), "False"]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("per_sample_one_shallow/runs", (12, 200)),
        ("per_sample_four_tallies/runs", (12, 40)),
        ("lanes_inside_file_names/runs", (24, 40)),
        ("two_measures_numbered/table.tsv", (10, 40)),
        ("results_on_several_sheets/one3.xlsx", (24, 6)),
        ("results_on_several_sheets/diomni.xlsx", (24, 6)),
        ("results_on_several_sheets/control.xlsx", (24, 6)),
        ("results_on_several_sheets/plates3", (48, 6)),
        ("sheet_each_and_all/book.xlsx", (12, 40)),
        ("long_cycle_column/wells.dat", (40, 3)),
        ("hash_header_under_notes/wells.dat", (40, 3)),
        ("long_numbered_people/wells.dat", (40, 3)),
        ("three_bare_files", (20, 40)),
        ("older_numpy/plate.csv", (4, 3)),
    ],
)
def test_simulated_cases(data, path, shape):
    assert expression_table(data.parent / "cases" / "layouts" / path).values.shape == shape

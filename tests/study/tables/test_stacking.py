import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression
from mirsieve.study.tables.stacking import stack

EXPECTED = {"miR-1": {"a": 1, "b": 3}, "miR-2": {"a": 2, "b": 4}}


@pytest.mark.parametrize("header", ["", "miRNA\tcount\n", "miRNA\tseq\n"])
@pytest.mark.parametrize("names", [("a.txt", "b.counts.txt"), ("a/out.txt", "b/out.txt")])
def test_folder(write, tmp_path, header, names):
    write(f"{header}miR-1\t1\nmiR-2\t2\n", names[0])
    write(f"{header}miR-2\t4\nmiR-1\t3\n", names[1])
    write("id\tlabel\tage\na\tx\t5\nb\ty\t6\n", "samples.txt")
    assert read_expression(tmp_path).to_dict() == EXPECTED


def test_separate_paths(write):
    paths = [write("miR-1,1\nmiR-2,2\n", "a.csv"), write("miR-1,3\nmiR-2,4\n", "b.csv")]
    tables = [expression_table(path) for path in paths]
    assert all(table.per_sample for table in tables)
    assert stack(tables).values.to_dict() == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "empty"), ("miR-1,1\n", "cut off"), ("miR-1,1\nmiR-2,x\nmiR-3,1\n", "'x' at line 2")],
)
def test_a_damaged_file_is_never_dropped(write, tmp_path, content, message):
    for name in "ab":
        write("miR-1,1\nmiR-2,2\nmiR-3,3\n", f"{name}.csv")
    write(content, "c.csv")
    with pytest.raises(InputError, match=f"c.csv.*{message}"):
        read_expression(tmp_path)


def test_one_good_file_does_not_hide_an_empty_one(write, tmp_path):
    write("miR-1,1\nmiR-2,2\n", "a.csv")
    write("", "b.csv")
    with pytest.raises(InputError, match=r"b.csv is empty"):
        read_expression(tmp_path)

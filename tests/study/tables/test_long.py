import pytest

from mirsieve.core.errors import InputError


def test_tidy_table(table):
    read = table(
        "sample,group,miRNA,count\nA,x,miR-1,1\nA,x,miR-2,2\nB,y,miR-1,3\nB,y,miR-2,4\n"
        "C,y,miR-2,6\nC,y,miR-1,5\n"
    )
    assert read.values.to_numpy().tolist() == [[1, 2], [3, 4], [5, 6]]
    assert read.annotations["group"].to_dict() == {"A": "x", "B": "y", "C": "y"}


def test_instrument_export_averages_wells(table):
    wells = [
        ("A", "miR-1", 20), ("A", "miR-1", 21), ("A", "U6", 15), ("A", "U6", "Undetermined"),
        ("B", "miR-1", "Undetermined"), ("B", "U6", 16), ("NTC", "miR-1", "Undetermined"),
    ]  # fmt: skip
    read = table(
        "* Block Type = 96-Well\n\n[Results]\nWell\tSample Name\tTarget Name\tTask\tCT\tCt SD\n"
        + "".join(f"{n}\t{s}\t{t}\tUNKNOWN\t{ct}\t0.1\n" for n, (s, t, ct) in enumerate(wells))
    )
    assert read.values.fillna(-1).to_numpy().tolist() == [[20.5, 15], [-1, 16]]
    assert (read.scale, read.missing) == ("ct", "low")


def test_repeated_counts_are_refused(table):
    with pytest.raises(InputError, match="several values"):
        table("sample,miRNA,count\nA,miR-1,1\nA,miR-1,2\nB,miR-1,3\nB,miR-2,4\n")


def rows(read):
    return read.values.fillna(-1).T.to_dict("list")


def test_only_the_results_section_is_read(table):
    read = table(
        "* Block Type = 96-Well\n\n[Sample Setup]\nWell\tSample Name\n1\tA\n\n[Results]\n"
        "Well\tSample Name\tTarget Name\tCT\n"
        "1\tA\tmiR-1\t20.5\n2\tA\tmiR-2\t21.5\n3\tB\tmiR-1\t22.5\n4\tB\tmiR-2\t23.5\n\n"
        "[Amplification Data]\nWell\tCycle\tTarget Name\tRn\tDelta Rn\n1\t1\tmiR-1\t0.5\t0.1\n"
    )
    assert rows(read) == {"A": [20.5, 21.5], "B": [22.5, 23.5]}


@pytest.mark.parametrize(
    ("heading", "used", "unused"),
    [("Omit", "false", "TRUE"), ("Task", "UNKNOWN", "NTC"), ("Content", "Unkn-01", "Std-02")],
)
def test_marked_wells_are_left_out(heading, used, unused, table, told):
    read = table(
        f"Sample,Target,Cq,{heading}\nA,miR-1,35,{unused}\nA,miR-1,20,{used}\nA,miR-2,21,{used}\n"
        f"B,miR-1,22,{used}\nB,miR-2,23,{used}\n"
    )
    assert rows(read) == {"A": [20, 21], "B": [22, 23]}
    assert "Left out 1 well marked as omitted, blank or standard." in told(read)


def test_a_column_for_each_well(table):
    read = table(
        "Sample,miRNA,Ct1,Ct2,Ct3\nA,miR-1,20,21,25\nA,miR-2,30,Undetermined,31\n"
        "B,miR-1,22,22,22\nB,miR-2,,,\nH2O,miR-1,38,,\n"
    )
    assert (rows(read), read.scale) == ({"A": [22, 30.5], "B": [22, -1]}, "ct")


@pytest.mark.parametrize("code", [0, 40, 999])
def test_a_code_for_no_ct_is_not_averaged_in(code, table):
    read = table(
        f"Sample,miRNA,Ct1,Ct2\nA,miR-1,33,{code}\nA,miR-2,{code},{code}\nB,miR-1,22,23\n"
        "B,miR-2,24,25\n"
    )
    assert rows(read) == {"A": [33, code], "B": [22.5, 24.5]}


def test_a_difference_of_zero_is_averaged_in(table):
    read = table("Sample,miRNA,ΔCt\nA,miR-1,0\nA,miR-1,1\nA,miR-2,2\nB,miR-1,3\nB,miR-2,4\n")
    assert rows(read) == {"A": [0.5, 2], "B": [3, 4]}


def test_a_name_holds_for_the_wells_under_it_even_if_its_own_is_omitted(table):
    read = table(
        "Sample,Target,Ct,Omit\nA,miR-1,20,no\n,,21,no\n,miR-2,22,no\n,,23,no\n"
        "B,miR-1,24,yes\n,,25,no\n,miR-2,26,no\n,,27,no\n"
    )
    assert rows(read) == {"A": [20.5, 22.5], "B": [25, 26.5]}


def test_a_stray_unnamed_well_belongs_to_no_sample(table):
    read = table("Sample,Target,Ct\nA,miR-1,20\nA,miR-2,21\nB,miR-1,22\nB,miR-2,23\n,miR-2,37\n")
    assert rows(read) == {"A": [20, 21], "B": [22, 23]}

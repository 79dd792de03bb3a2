"""However a table is written, it reads back equal or is refused as ambiguous."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import read_expression, read_samples

IDS = ["007", "NA12878", "Müller", "P 4", "é5", "1e3", "S-7", "a,b"]


def spelled(rows, rng, delimiter, has_corner=True):
    """Rows of text as bytes, with any of the things that spreadsheets and people add."""
    if has_corner and rng.random() < 0.2:
        rows = [rows[0][1:], *rows[1:]]  # as R writes row names
    else:
        left, right = [""] * (rng.random() < 0.2), [""] * rng.choice([0, 0, 2])
        rows = [[*left, *row, *right] for row in rows]
    padding = [""] * (len(rows[-1]) - 1) * rng.choice([0, 1])
    if rng.random() < 0.3:
        rows.insert(rng.randrange(1, len(rows)), ["", *padding])
    if rng.random() < 0.3:
        rows = [["Résumé of the study, run 2", *padding], ["", *padding], *rows]
    if rng.random() < 0.2:
        rows.append(["Source: our lab", *padding])
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    end = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=end).writerows(rows)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "latin-1"]))
    return gzip.compress(data) if rng.random() < 0.2 else data


@pytest.mark.parametrize("seed", range(10))
def test_expression_reads_back(write, seed):
    rng = random.Random(seed)
    refused = 0
    for _ in range(30):
        ids = rng.sample(IDS, rng.randint(2, 8))
        names = [f"hsa-miR-{n}-5p" for n in range(1, rng.randint(4, 12))]
        digits = rng.choice([0, 0, 1, 2, 3, 5])
        values = [[round(rng.lognormvariate(3, 3), digits) for _ in names] for _ in ids]
        values[0][1] = rng.choice([values[0][1], np.nan])
        mark, group = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")])
        marks = str.maketrans({".": mark, ",": group})
        gap = rng.choice(["", "NA", "n/a"])
        cells = [
            [f"{v:,.{digits}f}".translate(marks).replace("nan", gap) for v in row] for row in values
        ]
        rows = [["id", *names], *([name, *row] for name, row in zip(ids, cells, strict=True))]
        if rng.random() < 0.5:
            rows = [list(row) for row in zip(*rows, strict=True)]
        delimiter = rng.choice(";\t" if group == "." else ",;\t|")
        path = write(spelled(rows, rng, delimiter))
        expected = pd.DataFrame(values, index=ids, columns=names)
        try:
            read = read_expression(path)
        except InputError as error:
            if error.option != "decimal":
                raise
            refused += 1
            read = read_expression(path, decimal=mark)
        pd.testing.assert_frame_equal(read, expected, check_names=False, rtol=1e-12)
    assert refused < 10


@pytest.mark.parametrize("seed", range(5))
def test_sample_sheets_read_back(write, seed):
    rng = random.Random(seed)
    labels = ["0", "1", "None", "contrôle", "Stage I, NOS", 'the "other"', "1.50", "-", "Größe"]
    for _ in range(30):
        ids = rng.sample(IDS, rng.randint(3, 8))
        columns = ["label", "site", "batch"][: rng.randint(1, 3)]
        cells = [[rng.choice(labels) for _ in columns] for _ in ids]
        rows = [["sample", *columns], *([n, *row] for n, row in zip(ids, cells, strict=True))]
        read = read_samples(write(spelled(rows, rng, rng.choice(",;\t"), len(columns) > 1)))
        assert (list(read.index), list(read), read.to_numpy().tolist()) == (ids, columns, cells)


@pytest.mark.parametrize(
    "text",
    [
        '"A" "B"\n"miR-1" 1 2\n"miR-2" 3 4\n',
        "miRNA   A  B\nmiR-1   1  2\nmiR-2   3  4\n",
        "miRNA, A, B\nmiR-1, 1, 2\nmiR-2, 3, 4\n",
        "sep=;\nmiRNA;A;B\nmiR-1;1;2\nmiR-2;3;4",
        '# made by "a, b\n#miRNA\tA\tB\nmiR-1\t1\t2\nmiR-2\t3\t4\n',
        "Exported:,2024-01-05,\nmiRNA,A,B\nmiR-1,1,2\nmiR-2,3,4\n",
        "miRNA,A,B\nmiR-1,1,2,\nmiR-2,3,4,\n",
    ],
)
def test_other_layouts(write, text):
    assert read_expression(write(text)).to_dict() == {
        "miR-1": {"A": 1, "B": 2},
        "miR-2": {"A": 3, "B": 4},
    }

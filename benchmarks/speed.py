"""Time mirsieve beside its last release and its fastest peers, and print one Markdown table.

    python benchmarks/speed.py [PART ...]

With no part it prints the main rows of docs/benchmarks.md, in six minutes. `targets` prints the
speed targets, each of which is also a part by itself. The other parts time the remaining
features. Needs Linux, git's history and ../shared/data, and for the other parts the
`benchmarks` dependency group and R with caret, glmnet and limma.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import models
import reading
import released
import searches
import selection
import shapes
import targets
from timing import Row

USUAL = {
    "released": released.rows,
    "nested": searches.nested,
    "sweeps": searches.sweeps,
    "ranking": selection.beside_scipy,
}
OTHERS = {
    "selection": selection.beside_other_tools,
    "lasso": models.rows,
    "reading": reading.rows,
    **{shape: partial(shapes.rows, shape=shape) for shape in shapes.SHAPES},
}

if __name__ == "__main__":
    parts = USUAL | {"targets": targets.rows} | targets.ROWS | OTHERS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(USUAL), help=", ".join(parts))
    print(Row.HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        for part in parser.parse_args().parts:
            for row in parts[part](Path(scratch)):
                print(row, flush=True)

"""The output of Subread's featureCounts."""

from dataclasses import replace
from pathlib import PurePosixPath

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.text import is_text
from mirsieve.readers.layout.file_names import names_apart


def counts(grid: Grid) -> Grid | None:
    """Six columns describe the feature; the rest are headed by the paths of alignments."""
    if grid.keys[:6] != ["geneid", "chr", "start", "end", "strand", "length"]:
        return None
    rest = list(range(6, len(grid.header)))
    columns = [at for at, cells in zip(rest, grid.probe(rest).T, strict=True) if not is_text(cells)]
    headings = {at: grid.header[at] for at in columns if grid.header[at]}
    paths = [PurePosixPath(heading) for heading in headings.values()]
    names = names_apart(paths, len(paths)) or headings.values()
    if [name.casefold() for name in names] in (["count"], ["counts"]):
        names = [""]
    return replace(
        grid,
        format="featureCounts table",
        feature_column=0,
        samples=dict(zip(headings, names, strict=True)),
        scale="counts",
    ).noting("Set aside the Chr, Start, End, Strand and Length columns.")

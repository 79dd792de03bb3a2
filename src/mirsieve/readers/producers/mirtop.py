"""mirtop's tables of isomiRs, as nf-core/smrnaseq delivers them."""

from dataclasses import replace

from mirsieve.readers.cells.grid import Grid

_ISOMIRS = ["seq", "mir", "mism", "add", "t5", "t3"]
_COUNTS = ["UID", "Read", "miRNA", "Variant"]


def isomirs(grid: Grid) -> Grid | None:
    """A row for each isomiR, described by columns of which some are numeric."""
    header = grid.header
    layout = next((start for start in (_ISOMIRS, _COUNTS) if header[: len(start)] == start), None)
    if layout is None:
        return None
    samples = {
        at: name
        for at, name in enumerate(header)
        if at >= len(layout) and name and not name.startswith("iso_")
    }
    return replace(
        grid,
        format="mirtop isomiR table",
        feature_column=header.index("mir" if layout is _ISOMIRS else "miRNA"),
        samples=samples,
        scale="counts",
        merge="sum",
        omits_zeros=True,
    ).noting("Summed the isomiRs of each miRNA.")

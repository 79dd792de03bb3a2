"""UCSC Xena's TCGA tables."""

from dataclasses import replace

from mirsieve.readers.cells.grid import Grid


def mature_strands(grid: Grid) -> Grid | None:
    """Mature miRNAs by accession, as log2(RPM + 1), with NA for one that was not detected."""
    if grid.keys[:1] != ["sample"] or not grid.header[-1].startswith(("TCGA-", "TARGET-")):
        return None
    some = grid.probe([0, len(grid.header) - 1])
    if not all(name.startswith("MIMAT") for name in some[:, 0]) or "NA" not in some[:, 1]:
        return None
    # The scale is left to the values: people undo the logarithm and keep the layout.
    return replace(grid, format="UCSC Xena table", missing="low")

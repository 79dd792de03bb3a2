"""Derive mirnas/data/abundance.tsv, each human miRNA's typical level, from TCGA's counts.

    python scripts/derive_abundance.py ../shared/data

A level is the mean log2(reads per million + 1) over a cancer's samples, averaged over cancers:
seven for precursors and three for mature miRNAs. No label is read.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from mirsieve.mirnas.mirbase import entries

TARGET = Path(__file__).resolve().parents[1] / "src/mirsieve/mirnas/data/abundance.tsv"
CANCERS = ("brca", "coad", "hnsc", "kirc", "lgg", "lihc", "thca")
COUNTS = (
    *(f"small_studies/{cancer}/expression.csv.gz" for cancer in CANCERS),
    "pairs/oral_seq_to_qpcr/train_expression.csv.gz",
    "pairs/thyroid_seq_to_seq/train_expression.csv.gz",
)
LOGS = "formats/xena/miRNA_HiSeq_gene.gz"  # kidney; log2(reads per million + 1), NA for none


def by_accession(logs: pd.DataFrame) -> pd.Series:
    """The mean of each column that miRBase knows."""
    accessions = {name: entry.accession for name, entry in entries(logs.columns).items()}
    return logs.mean().groupby(accessions).max()


def derive(folder: Path) -> pd.Series:
    """Typical levels by accession."""
    levels = [by_accession(pd.read_csv(folder / LOGS, sep="\t", index_col=0).T.fillna(0))]
    for path in COUNTS:
        counts = pd.read_csv(folder / path, index_col=0)
        levels.append(by_accession(np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)))
    return pd.concat(levels, axis=1).mean(axis=1).sort_index()


if __name__ == "__main__":
    derive(Path(sys.argv[1])).to_csv(TARGET, sep="\t", header=False, float_format="%.2f")

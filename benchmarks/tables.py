"""Markdown tables, as docs/benchmarks.md shows them."""

import numpy as np


def show(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def scored(auc, size, digits=3):
    """An AUC and its number of miRNAs; of several, their mean and geometric mean."""
    return f"{np.mean(auc):.{digits}f} ({np.exp(np.log(size).mean()):.{digits - 3}f})"

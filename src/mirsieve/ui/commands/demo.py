"""The simulated cohort that a newcomer tries first."""

from dataclasses import dataclass

from mirsieve.core.writing import csv_bytes

EXPRESSION_FILE, SAMPLES_FILE, LABEL = "expression.csv", "samples.csv", "diagnosis"


@dataclass(frozen=True)
class Demo:
    """Its two files by name, and the truth."""

    files: dict[str, bytes]
    markers: list[str]


def simulated_demo() -> Demo:
    """The same cohort every time."""
    from mirsieve.simulate import Population

    truth = Population(n_mirnas=600, n_markers=6, effect=1.1)
    study = truth.draw((60, 60), twice=0.1)
    files = {
        EXPRESSION_FILE: csv_bytes(study.counts.T.rename_axis(index="mirna")),
        SAMPLES_FILE: csv_bytes(study.sheet),
    }
    return Demo(files, sorted(truth.markers))

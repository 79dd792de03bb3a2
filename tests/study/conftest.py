import numpy as np
import pandas as pd
import pytest

from mirsieve.core.options.samples import LoadOptions
from mirsieve.loading import load_cohort
from mirsieve.study.files.inputs import Files
from mirsieve.study.values.units import Expected


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def written(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def table(write):
    """The expression table in some text."""
    from mirsieve.frames import expression_table
    from mirsieve.study.files.records import ReadHints

    def read(text, name="table.csv", **hints):
        return expression_table(write(text, name), ReadHints(**hints))

    return read


@pytest.fixture
def answered():
    """What a source reads as with each answer to the one question that it raises."""
    from mirsieve import read_expression
    from mirsieve.core.decisions import OpenQuestionsError

    def read(source, match, **options):
        with pytest.raises(OpenQuestionsError, match=match) as asked:
            read_expression(source, **options)
        (question,) = asked.value.questions
        return [read_expression(source, **{**options, **a.options}) for a in question.answers]

    return read


@pytest.fixture
def told():
    """All that a table's decisions say."""
    return lambda table: " ".join(decision.message for decision in table.decisions)


@pytest.fixture
def cts():
    """Simulated Cts of 6 samples and 12 miRNAs."""
    rng = np.random.default_rng(0)
    values = rng.uniform(19, 32, 12) + rng.normal(0, 1, (6, 12))
    names = [f"hsa-miR-{number}-5p" for number in range(101, 113)]
    return pd.DataFrame(values.round(2), [f"S{number:02}" for number in range(1, 7)], names)


@pytest.fixture
def count_table():
    """Simulated counts of 10 samples and 40 miRNAs."""
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(5, 2, 40) * rng.lognormal(0, 0.4, (10, 40)))
    names = [f"hsa-miR-{number}-5p" for number in range(101, 141)]
    return pd.DataFrame(values, [f"S{number:02}" for number in range(1, 11)], names, dtype=float)


@pytest.fixture
def counts():
    """Makes simulated counts for the given sample ids."""

    def make(ids, n_mirnas=40, seed=0):
        rng = np.random.default_rng(seed)
        levels = np.linspace(1, 9, n_mirnas) + rng.normal(0, 0.7, (len(ids), n_mirnas))
        names = [f"hsa-miR-{number}-5p" for number in range(1, n_mirnas + 1)]
        return pd.DataFrame(np.rint(np.exp(levels)), index=list(ids), columns=names)

    return make


@pytest.fixture
def load_for_ct_panel():
    """Loads a table as a panel that was trained on Ct values does."""

    def load(table, **given):
        options = LoadOptions(**given)
        return load_cohort(Files(table), options, Expected.for_panel("ct"))

    return load


@pytest.fixture
def small_study(counts):
    """Twelve samples, S1 to S12, and their sheet: the odd ones are tumours."""
    ids = [f"S{number}" for number in range(1, 13)]
    return counts(ids), pd.DataFrame({"sample": ids, "tissue": ["tumour", "normal"] * 6})

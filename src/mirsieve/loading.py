"""The front door: read a cohort as its study says, and call the guesser only for what it omits."""

from typing import Any

from mirsieve.cohort.rules import Inputs
from mirsieve.cohort.values.reading import Expected
from mirsieve.core.decisions import Log, OpenQuestionsError, Question
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import takes
from mirsieve.study.cohort import Cohort
from mirsieve.study.inputs import Files
from mirsieve.study.reading import read_cohort


@takes(LoadOptions)
def load(expression: Inputs, samples: Inputs | None = None, **options: Any) -> Cohort:
    """Join expression values to what is known about the samples.

    Parameters
    ----------
    expression
        A path or DataFrame, or several to be joined on the miRNAs they share.
    samples
        A sample sheet or clinical table, or several. Not needed if the label is with the values.
    **options

    Returns
    -------
    The cohort, with every guess that was made in its ``log``.

    Examples
    --------
    >>> import pandas as pd
    >>> counts = pd.DataFrame({"miR-21-5p": [900, 80], "let-7a-5p": [310, 420]}, index=["a", "b"])
    >>> sheet = pd.DataFrame({"sample": ["b", "a"], "tissue": ["normal", "tumour"]})
    >>> cohort = load(counts, sheet, label="tissue")
    >>> cohort.labels.tolist(), cohort.classes, cohort.scale
    (['tumour', 'normal'], ('normal', 'tumour'), 'counts')
    """
    return load_cohort(Files(expression, samples), LoadOptions(**options))


def load_cohort(files: Files, options: LoadOptions, expected: Expected | None = None) -> Cohort:
    """The cohort in these files. Raises `OpenQuestionsError` if there is anything to ask."""
    cohort, questions = provisional_cohort(files, options, expected or Expected())
    if questions:
        raise OpenQuestionsError(questions)
    return cohort


def provisional_cohort(
    files: Files, options: LoadOptions, expected: Expected
) -> tuple[Cohort, list[Question]]:
    """The cohort as it is with the first answer to each question, and those questions."""
    log = Log()
    try:
        try:
            return read_cohort(files, options, expected, log), log.questions
        except Undecided:
            from mirsieve.guess.cohort import guess_cohort

            log = Log()
            return guess_cohort(files, options, expected, log), log.questions
    except InputError as error:
        # A provisional answer may be what went wrong, so the questions come first.
        if log.questions:
            raise OpenQuestionsError(log.questions) from error
        raise

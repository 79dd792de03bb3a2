"""miRNAs that the analyst named, which no fold could choose afresh."""

from mirsieve.core.wording import counted
from mirsieve.evaluate.checks.base import Context, Finding


def run(context: Context) -> Finding | None:
    """Nothing in the data shows where a name came from, so the claim has to carry the condition."""
    if context.search is None or not (n_named := len(context.search.space.forced)):
        return None
    measure = context.data.outcome.measure.name
    return Finding(
        "named",
        "Named miRNAs",
        "note",
        f"You named {counted(n_named, 'miRNA')}. The {measure} and the p-value hold only if that "
        "choice was made without these patients: if it came from a ranking or a fit of them, both "
        "are too good.",
        in_verdict=True,
        condition="if the named miRNAs were chosen without these patients",
        methods="The estimates assume that the named miRNAs were chosen without these patients.",
        summary={"n_named": n_named},
    )

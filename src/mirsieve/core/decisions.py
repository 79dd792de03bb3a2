"""What was guessed, changed or left out while loading."""

from dataclasses import dataclass

from mirsieve.core.mentions import mention


@dataclass(frozen=True)
class Decision:
    """One such thing, with the option that would decide it otherwise."""

    topic: str  # format, join, samples, labels, patients, batches, scale or miRNAs
    evidence: str  # what was done and why, in whole sentences
    option: str | None = None
    chosen: object = None  # the value of that option that gives the same result
    alternatives: tuple[object, ...] = ()  # its other plausible values, the likeliest first
    sure: bool = True  # False where the user should look

    @property
    def message(self) -> str:
        """The evidence and, where there is doubt, how to overrule it."""
        if self.sure or self.option is None:
            return self.evidence
        other = self.alternatives[0] if len(self.alternatives) == 1 else None
        return f"{self.evidence} To decide it yourself, give {mention(self.option, other)}."


class Log:
    """The decisions made so far."""

    def __init__(self) -> None:
        self.decisions: list[Decision] = []

    def add(
        self,
        topic: str,
        evidence: str,
        *,
        option: str | None = None,
        chosen: object = None,
        alternatives: tuple[object, ...] = (),
        sure: bool = True,
    ) -> None:
        """Record one, unless it is there already."""
        decision = Decision(topic, evidence, option, chosen, alternatives, sure)
        if decision not in self.decisions:
            self.decisions.append(decision)

"""The errors that bad or incomplete input raises."""

from collections.abc import Iterable, Mapping

from mirsieve.core.mentions import mention, mentioned


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy.

    Attributes
    ----------
    evidence
        The message.
    option
        The option that would mend it, if any: by default the first that the message names.
    alternatives
        Values of that option to choose among, the likeliest first.
    """

    def __init__(
        self, evidence: str, *, option: str | None = None, alternatives: Iterable[object] = ()
    ) -> None:
        super().__init__(evidence)
        named = mentioned(evidence)
        self.evidence = evidence
        self.option = option or next((name for name, _ in named), None)
        proposed = (value for name, value in named if name == self.option and value is not None)
        self.alternatives = tuple(alternatives) or tuple(proposed)

    def at(self, places: Mapping[str, str]) -> "InputError":
        """The same error, led by the place where its option was written, if that is known."""
        if self.option is None or self.option not in places:
            return self
        return InputError(
            f"{places[self.option]}: {self.evidence}",
            option=self.option,
            alternatives=self.alternatives,
        )


class Undecided(InputError):
    """The reader needs an option that the study leaves out, so the guesser has to be called."""

    def __init__(self, option: str) -> None:
        super().__init__(f"The study does not say {mention(option)}.", option=option)

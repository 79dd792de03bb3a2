"""What was decided while loading, and what only the user can decide."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mirsieve.core.errors import InputError, mention


@dataclass(frozen=True)
class Decision:
    """Something guessed, changed or left out, with the option that would decide it otherwise.

    Attributes
    ----------
    topic : str
        Such as format, join, samples, labels, outcome, patients, batches, scale or miRNAs.
    evidence : str
        What was done and why, in whole sentences.
    option : str or None
    chosen : object
        The value of that option that gives the same result.
    alternatives : tuple
        Its other plausible values, the likeliest first.
    sure : bool
        False where the user should look.
    always : bool
        Whether every analysis prints it, as with the meaning of an outcome.
    """

    topic: str
    evidence: str
    option: str | None = None
    chosen: object = None
    alternatives: tuple[object, ...] = ()
    sure: bool = True
    always: bool = False

    @property
    def message(self) -> str:
        """The evidence and, where the user should look, how to overrule it."""
        if self.sure or self.option is None:
            return self.evidence
        other = self.alternatives[0] if len(self.alternatives) == 1 else None
        return f"{self.evidence} To decide it yourself, give {mention(self.option, other)}."


@dataclass(frozen=True)
class Answer:
    """One way to settle a question.

    Attributes
    ----------
    meaning : str
        What choosing it asserts, such as "The values are Ct".
    options : Mapping[str, object]
        The options to give, as keywords of `load` or keys of the study file.
    """

    meaning: str
    options: Mapping[str, object]

    def __str__(self) -> str:
        mentions = " ".join(mention(name, value) for name, value in self.options.items())
        return f"{self.meaning.rstrip('.')}: {mentions}"


class Question(InputError):
    """A choice that the files leave open, and that would change the result.

    Attributes
    ----------
    topic : str
        As in a `Decision`.
    text : str
        What was seen and what is asked, without the answers.
    answers : tuple[Answer, ...]
        The likeliest first.
    """

    def __init__(self, topic: str, text: str, answers: Iterable[Answer]) -> None:
        self.topic, self.text, self.answers = topic, text, tuple(answers)
        option = next(iter(self.keys), None)
        values = [
            answer.options[option] for answer in self.answers if option and option in answer.options
        ]
        lines = [text, *(f"  - {answer}" for answer in self.answers)]
        super().__init__("\n".join(lines), option=option, alternatives=values)

    @property
    def keys(self) -> list[str]:
        """The options that its answers set."""
        return list(dict.fromkeys(key for answer in self.answers for key in answer.options))


class OpenQuestionsError(InputError):
    """Loading stopped to ask. The message holds every question with its answers.

    Attributes
    ----------
    questions : tuple[Question, ...]
    """

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = tuple(questions)
        message = str(questions[0])
        if len(questions) > 1:
            numbered = (f"{number}. {question}" for number, question in enumerate(questions, 1))
            opening = f"The files leave {len(questions)} questions open. Give an answer to each."
            message = "\n\n".join([opening, *numbered])
        first = questions[0]
        super().__init__(message, option=first.option, alternatives=first.alternatives)


class Log:
    """The decisions made so far, and the questions raised."""

    def __init__(self) -> None:
        self.decisions: list[Decision] = []
        self.questions: list[Question] = []

    def add(
        self,
        topic: str,
        evidence: str,
        *,
        option: str | None = None,
        chosen: object = None,
        alternatives: tuple[object, ...] = (),
        sure: bool = True,
        always: bool = False,
    ) -> None:
        """Record a decision, unless it is there already."""
        decision = Decision(topic, evidence, option, chosen, alternatives, sure, always)
        if decision not in self.decisions:
            self.decisions.append(decision)

    def ask(self, topic: str, text: str, answers: Iterable[Answer]) -> None:
        """Record a question. The caller goes on with the first answer, to find any others."""
        if all(question.text != text for question in self.questions):
            self.questions.append(Question(topic, text, answers))

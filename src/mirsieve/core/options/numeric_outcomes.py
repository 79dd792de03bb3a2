"""What a user can say about an outcome that is a number."""

from dataclasses import dataclass
from typing import Literal

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import Names, split_names

TimeUnit = Literal["days", "weeks", "months", "years"]
DAYS_IN: dict[TimeUnit, float] = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


@dataclass(frozen=True, kw_only=True)
class NumericOutcomeOptions(Checked):
    """Outcomes that stand in place of a label."""

    time: Names = option(
        "Follow-up time",
        "For survival: the column of times to the event or last follow-up. Name both where they "
        "are in two columns, or else name columns of dates, the starting date among them.",
        "columns",
        (),
    )
    event: str | None = option(
        "Event",
        "For survival: the column that says who had the event, or COLUMN=VALUE,VALUE to name the "
        "values that are events.",
        "column",
    )
    time_unit: TimeUnit | None = option(
        "Unit of time",
        "The unit of the follow-up times. By default the sheet decides.",
        choices=TimeUnit,
    )
    quantity: str | None = option(
        "Quantity",
        "The column of a number or an ordered grade to predict, or COLUMN=LOWEST,...,HIGHEST to "
        "put its grades in order.",
        "column",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        given = {"label": getattr(self, "label", None), "quantity": self.quantity}
        given["time"] = split_names(self.time or ()) or None
        if len(named := [name for name, value in given.items() if value is not None]) > 1:
            raise InputError(
                f"A panel predicts one outcome, but {' and '.join(map(mention, named))} each "
                "name one. Give only one of them."
            )
        if given["time"] and self.event is None:
            raise InputError(
                "Survival needs `event=` beside `time=`: the column that says who had the event "
                "and who was censored."
            )
        if not given["time"] and (self.event is not None or self.time_unit is not None):
            other = "event" if self.event is not None else "time_unit"
            raise InputError(
                f"Survival needs `time=` beside {mention(other)}: the column of follow-up times."
            )

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        """The columns that hold the times and events, or the quantity."""
        rules = filter(None, [self.event, self.quantity])
        return (*split_names(self.time or ()), *(rule.partition("=")[0].strip() for rule in rules))

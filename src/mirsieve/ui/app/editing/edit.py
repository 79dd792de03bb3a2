"""What a control sends."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel


class Edit(BaseModel):
    """One change, with the cohort and the command that the page showed."""

    action: str = ""
    cohort: str | None = None
    command: str | None = None
    name: str = ""  # of the option, column, value or file
    value: Any = None
    part: str | int = ""  # of that, such as one limit of a range
    on: bool = True
    upload: UUID | None = None

"""Building blocks of panel.json: frozen records of finite numbers, validated on load."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema

from mirsieve.core.arrays import Floats, Ints


class Record(BaseModel):
    """A part of a panel. Subclasses check their shapes in a ``model_validator``."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


def _array_of(dimensions: int, dtype: type = np.float64) -> GetPydanticSchema:
    def validate(value: Any) -> Any:
        array = np.asarray(value)
        if array.ndim != dimensions or array.dtype.kind not in "fiu":
            raise ValueError(f"expected numbers in {dimensions} dimension(s)")
        if not np.isfinite(array).all():
            raise ValueError("expected finite numbers")
        if dtype is np.intp and array.size and (array.dtype.kind != "i" or array.min() < 0):
            raise ValueError("expected positions: whole numbers from 0")
        return np.ascontiguousarray(array, dtype=dtype)

    as_lists = core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist)
    schema = core_schema.no_info_plain_validator_function(validate, serialization=as_lists)
    return GetPydanticSchema(lambda _type, _handler: schema)


Vector = Annotated[Floats, _array_of(1)]
Matrix = Annotated[Floats, _array_of(2)]
Cube = Annotated[Floats, _array_of(3)]
Positions = Annotated[Ints, _array_of(1, np.intp)]

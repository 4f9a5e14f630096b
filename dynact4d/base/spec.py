"""Validation of what users write, with errors that name the file, the key and the value found."""

import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.names import checked_id

Id = Annotated[str, AfterValidator(checked_id)]
Model = TypeVar("Model", bound=BaseModel)
_MOST_PROBLEMS = 12


class Spec(BaseModel):
    """An immutable record read from a user's file. A key that it does not have is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            if unknown := [unknown_name("key", key, keys) for key in data if key not in keys]:
                raise ValueError("; ".join(unknown[:_MOST_PROBLEMS]))
        return data

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. The new values are not validated."""
        return self.model_copy(update=changes)


def one_of(kind: str, names: Iterable[str]) -> AfterValidator:
    """A validator for `Annotated[str, ...]` whose error names the nearest of `names`."""
    valid = tuple(names)

    def check(name: str) -> str:
        if name not in valid:
            raise ValueError(unknown_name(kind, name, valid))
        return name

    return AfterValidator(check)


def validate(model: type[Model], data: Any, source: Path | str) -> Model:
    """Read `data` as a `model`. Where `source` is a path, files that it names are relative to it."""
    context = {"folder": source.absolute().parent} if isinstance(source, Path) else None
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        problems = [f"{source}: {_describe(problem)}" for problem in error.errors()]
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more"]
        raise InputError("\n".join(problems)) from None


def _describe(problem: ErrorDetails) -> str:
    # A union's branches appear in the location under tags in angle brackets, which are no keys.
    steps = [step for step in problem["loc"] if not str(step).startswith("<")]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if problem["type"] == "missing":
        cause = "is required"
    elif problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        expected = "input should be a mapping" if problem["type"] == "model_type" else problem["msg"]
        cause = f"{expected[0].lower()}{expected[1:]}, found {reprlib.repr(problem['input'])}"
    return f"{key}: {cause}" if key else cause

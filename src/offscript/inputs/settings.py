"""Options as given to a command or an API function, checked with errors that name the flag."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from offscript.errors import InputError, flag_of, unknown
from offscript.inputs.files import expanded

T = TypeVar("T")


def listed(given: Any) -> tuple[Any, ...]:
    """Returns an option's values as a tuple. One that can be repeated also takes a single value."""
    if given is None:
        return ()
    return tuple(given) if isinstance(given, list | tuple) else (given,)


Many = Annotated[tuple[T, ...], BeforeValidator(listed)]
UserPath = Annotated[Path, AfterValidator(expanded)]
Count = Annotated[int, Field(ge=1)]


def _share(given: str | float) -> float:
    text = str(given).strip().replace(",", ".")
    found = re.fullmatch(r"(\d*\.?\d+(?:e-\d+)?) ?(%?)", text)
    if found and (share := float(found[1]) / (100 if found[2] else 1)) <= 1:
        return share
    raise PydanticCustomError("share", "it must be a share from 0 to 1, such as 0.05 or 5%")


Share = Annotated[str | float, AfterValidator(_share)]  # It is a float once it has been read.


def option(placeholder: str, help: str, default: object = None) -> Any:
    """Declares a setting that takes a value, with what `--help` shows of it."""
    return Field(default, description=help, json_schema_extra={"placeholder": placeholder})


def switch(help: str) -> Any:
    """Declares a setting that is off unless it is given."""
    return Field(False, description=help)


class SettingsModel(BaseModel):
    """Each field is a keyword in Python, and the flag of the same name on the command line."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        for name in given:
            if name not in cls.model_fields:
                raise InputError(unknown("option", name, cls.model_fields))
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            problem = first["msg"].replace("Input should", "it must")
            raise InputError(f"{flag_of(str(first['loc'][0]))}: {problem}.") from None

    def given(self, *names: str) -> list[str]:
        """Returns those of these settings that are not at their defaults."""
        fields = type(self).model_fields
        return [name for name in names if getattr(self, name) != fields[name].default]

    def recorded(self, *left_out: str) -> dict[str, Any]:
        stored = self.model_dump(mode="json", exclude=set(left_out))
        return {name.strip("_"): value for name, value in stored.items()}

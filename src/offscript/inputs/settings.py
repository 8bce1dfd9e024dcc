"""Options as given to a command or an API function, checked with errors that name the flag."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from offscript.errors import InputError, unknown
from offscript.inputs.files import expanded

T = TypeVar("T")


def listed(given: Any) -> tuple[Any, ...]:
    """An option that can be repeated also takes a single value."""
    if given is None:
        return ()
    return tuple(given) if isinstance(given, list | tuple) else (given,)


Many = Annotated[tuple[T, ...], BeforeValidator(listed)]
UserPath = Annotated[Path, AfterValidator(expanded)]
Count = Annotated[int, Field(ge=1)]


class SettingsModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        for name in given:
            if name not in cls.model_fields:
                raise InputError(unknown("option", name, cls.model_fields))
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            flag = str(first["loc"][0]).strip("_").replace("_", "-")
            raise InputError(
                f"--{flag}: {first['msg'].replace('Input should', 'it must')}."
            ) from None

    def recorded(self, *left_out: str) -> dict[str, Any]:
        stored = self.model_dump(mode="json", exclude=set(left_out))
        return {name.strip("_"): value for name, value in stored.items()}

"""A command's flags, made from the fields of its settings, so that each is declared once."""

import inspect
from collections.abc import Callable, Collection, Iterator
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args, get_origin

import typer

from offscript.errors import flag_of

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from offscript.inputs.settings import SettingsModel

AsJson = Annotated[bool, typer.Option("--json", help="Print it as JSON.")]


def flag(
    name: str, kind: Any, placeholder: str | None, help: str, *, hidden: bool = False
) -> inspect.Parameter:
    """Returns a parameter that Typer shows as a flag. The API holds its default, and checks it."""
    if get_origin(kind) is list:
        help = f"{help} Repeatable."
    option = typer.Option(flag_of(name), help=help, metavar=placeholder, hidden=hidden)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def flags_of(
    settings: "type[SettingsModel]", hidden: Collection[str] = ()
) -> Iterator[inspect.Parameter]:
    for name, field in settings.model_fields.items():
        kind = _kind_of(field)
        declared = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        placeholder = None if kind is bool else str(declared.get("placeholder", "VALUE"))
        yield flag(name, kind, placeholder, field.description or "", hidden=name in hidden)


def _kind_of(field: "FieldInfo") -> Any:
    """Returns the type that Typer parses. What is no number or switch goes to the API as text."""
    kind = field.annotation
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = get_args(kind)[0]
    if get_origin(kind) in (tuple, list):
        return list[str]
    return kind if kind in (bool, int, float) else str


def with_flags(command: Callable[..., None], *flags: inspect.Parameter) -> Callable[..., None]:
    """Returns the command, showing Typer these flags in place of its `**options`."""
    own = inspect.signature(command).parameters.values()
    parameters = [
        *(parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD),
        *flags,
    ]

    def with_them(**given: Any) -> None:
        command(**given)

    with_them.__doc__ = command.__doc__
    with_them.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_them.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_them

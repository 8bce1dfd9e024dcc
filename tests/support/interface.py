"""What a program can rely on, as plain data. tests/stored has that of each release."""

import dataclasses
import inspect


def members_of(kind):
    names = {name for name in dir(kind) if not name.startswith("_")}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    if hasattr(kind, "model_fields"):
        import pydantic

        names = (names - set(dir(pydantic.BaseModel))) | set(kind.model_fields)
    return sorted(names)


def parameters_of(function):
    """The named parameters in order, each with whether it can be given by position."""
    found = inspect.signature(function).parameters.values()
    return {
        parameter.name: parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        for parameter in found
        if parameter.kind is not parameter.VAR_KEYWORD
    }


def flags_by_command(command, path="offscript"):
    """For each command, its flags and whether each is a switch, takes a value or repeats."""
    if hasattr(command, "commands"):
        children = (flags_by_command(c, f"{path} {name}") for name, c in command.commands.items())
        return {name: flags for child in children for name, flags in child.items()}
    options = [param for param in command.params if param.opts[0].startswith("--")]
    return {path: {option.opts[0]: _kind_of(option) for option in options}}


def _kind_of(option):
    if option.is_flag:
        return "switch"
    return "repeats" if option.multiple else "value"


def keys_in(value, path=""):
    """The path of every key, without those that are users' own names."""
    if isinstance(value, list):
        return {key for entry in value for key in keys_in(entry, path)}
    if not isinstance(value, dict) or path.endswith("unscored_reasons"):
        return set()
    found = {f"{path}/{key}" for key in value}
    return found.union(*(keys_in(entry, f"{path}/{key}") for key, entry in value.items()))

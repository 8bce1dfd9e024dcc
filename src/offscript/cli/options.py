"""The options that every command which calls models shares, declared once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

PERSONA_HELP = "A description, a character card, or a text, TOML, YAML or JSON file."
PersonaArgument = Annotated[str, typer.Argument(metavar="PERSONA", help=PERSONA_HELP)]
AsJson = Annotated[bool, typer.Option("--json", help="Print it as JSON.")]
Symbol = Annotated[str | None, typer.Option(metavar="TICKER", help="One of a file's several.")]
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="ORDER", help="day-first or month-first, if a file is unclear."),
]
Decimal = Annotated[
    str | None, typer.Option(metavar="MARK", help="point or comma, if a file is unclear.")
]

# name: (type, placeholder, help). The API holds the defaults and checks the values.
COMMON: dict[str, tuple[Any, str, str]] = {
    "model": (
        list[str],
        "SPEC",
        "The model to test: hf:REPO, openai:NAME[@URL], anthropic:NAME[@URL], ollama:NAME[@URL] "
        "or py:FILE:FUNCTION. Repeatable.",
    ),
    "judge": (list[str], "SPEC", "Any model, or local (the default, keyless). Repeatable."),
    "calibration": (
        list[Path],
        "RUN",
        "Show this calibration of a judge in the report. Repeatable.",
    ),
    "writer": (
        str,
        "SPEC",
        "Writes questions and examples: by default the first LLM judge, or else local. In a "
        "survey it writes the prose, by default the model itself.",
    ),
    "partner": (str, "SPEC", "An LLM that plays the user in drift, in place of our scripts."),
    "persona_built_in": (bool, "", "Your bot has its persona already: send it no system prompt."),
    "control_model": (str, "SPEC", "With --persona-built-in, the same bot without its persona."),
    "out": (Path, "DIR", "The run's folder. By default, one under runs/."),
    "repeats": (
        int,
        "N",
        "Samples of each prompt (in atomic, under each wording), rollouts, or chats a pressure.",
    ),
    "limit": (
        int,
        "N",
        "The first N personas, respondents or chats, or N labels a file at random.",
    ),
    "seed": (int, "N", "Another seed draws other samples. 0 by default."),
    "no_controls": (bool, "", "Skip the same model with no persona."),
    "fresh": (bool, "", "Replay nothing: make every call again."),
    "json": (bool, "", "Print summary.json on standard output."),
    "markdown": (bool, "", "Print the summary as Markdown, for a pull request."),
    "gate": (list[str], "RULE", 'Exit 1 unless it holds, as "ooc_rate<=0.05". Repeatable.'),
    "quiet": (bool, "", "No progress or warnings on standard error."),
    "dry_run": (bool, "", "Estimate calls, tokens and cost, and call nothing."),
    "max_calls": (int, "N", "Stop before request N + 1, retries and judges included."),
    "concurrency": (int, "N", "Most calls at once: by default 16, or 64 in a local batch."),
    "timeout": (float, "SECONDS", "How long to wait for one reply. 120 by default."),
    "retries": (int, "N", "Further tries after a passing fault. 7 by default."),
    "ray": (str, "ADDRESS", "Run local models and judges on this Ray cluster. local starts one."),
    "precision": (str, "TYPE", "Of hf: models: float32 (a CPU's default), bfloat16 or float16."),
    "cache_gb": (float, "X", "Memory for an hf: model's batches: 4, or 70% of a GPU's free."),
    "temperature": (float, "X", "Of the model under test. By default, the suite's own."),
    "top_p": (float, "X", "Of the model under test. By default, the suite's own."),
    "max_tokens": (int, "N", "Limit of a reply: by default 1024, or 64 in a quick check."),
    "reasoning_effort": (str, "LEVEL", "Sent to the server as it is, such as low."),
    "model_version": (str, "TEXT", "Change it when the model changed under the same name."),
    "api_key_env": (str, "NAME", "The environment variable that holds the model's key."),
    "judge_temperature": (float, "X", "0 by default."),
    "judge_top_p": (float, "X", "1 by default."),
    "judge_max_tokens": (int, "N", "1024 by default."),
    "judge_reasoning_effort": (str, "LEVEL", "Sent to the server as it is."),
    "judge_version": (str, "TEXT", "Change it when the judge changed under the same name."),
    "judge_api_key_env": (str, "NAME", "The environment variable that holds the judge's key."),
    "writer_max_tokens": (int, "N", "3000 by default."),
}


def repeatable(placeholder: str, text: str) -> Any:
    return typer.Option(metavar=placeholder, help=f"{text} Repeatable.")


def with_common_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer these options in place of the command's `**options`."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for name, (kind, placeholder, text) in COMMON.items():
        flag = f"--{name.replace('_', '-')}"
        option = typer.Option(flag, help=text, metavar=placeholder or None)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=False if kind is bool else None,
                annotation=Annotated[kind if kind is bool else kind | None, option],
            )
        )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command

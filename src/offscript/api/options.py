"""The options that all commands which call models share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from offscript.inputs.settings import Count, Many, SettingsModel, Share, UserPath, option, switch
from offscript.judges import Judge
from offscript.judges.opening import DEFAULT, NO_JUDGE
from offscript.models import ModelSource, Sampling

Temperature = Annotated[float, Field(ge=0, le=2)]
TopP = Annotated[float, Field(gt=0, le=1)]
UpToAThousand = Annotated[int, Field(ge=1, le=1000)]

# The options that mean something only where that role takes part.
OF_THE_MODEL = (
    "model",
    "persona_built_in",
    "control_model",
    "repeats",
    "no_controls",
    "temperature",
    "top_p",
    "max_tokens",
    "reasoning_effort",
    "model_version",
    "api_key_env",
)
OF_THE_JUDGE = (
    "judge",
    "accept",
    "judge_temperature",
    "judge_top_p",
    "judge_max_tokens",
    "judge_reasoning_effort",
)
OF_THE_WRITER = ("writer", "writer_max_tokens", "writer_api_key_env")
OF_THE_PARTNER = ("partner", "partner_api_key_env")
OF_THE_SECOND_JUDGE = ("confirm", "confirm_sample", "confirm_api_key_env")
OF_ANY_HELPER = ("judge_version", "judge_api_key_env")  # A writer and a partner use these too.


class Options(SettingsModel):
    config: UserPath | None = option(
        "FILE", "A study.toml with models, personas, judges and settings. Flags override it."
    )
    model: Many[ModelSource] = option(
        "SPEC",
        "The model to test: hf:REPO, openai:NAME[@URL], anthropic:NAME[@URL], ollama:NAME[@URL] "
        "or py:FILE:FUNCTION.",
        (),
    )
    judge: Many[ModelSource | Judge] = option(
        "SPEC",
        f"Any model, or {NO_JUDGE} for the exact checks alone. By default {DEFAULT}, with no key.",
        (),
    )
    confirm: ModelSource | Judge | None = option(
        "SPEC",
        "In an audit, a second judge for what the first flags, and for a sample of the rest.",
    )
    confirm_sample: Count | None = option(
        "N", "About how many replies that sample has. By default 300 of 10,000."
    )
    writer: ModelSource | None = option(
        "SPEC",
        "Writes questions, examples and descriptions. By default the first LLM judge, or else "
        "local. The interview and a respondent's description use only one that is named here.",
    )
    partner: ModelSource | None = option(
        "SPEC", "An LLM that plays the user in long chats, in place of our scripts."
    )
    persona_built_in: bool = switch("Your bot has its persona already: send it no system prompt.")
    control_model: ModelSource | None = option(
        "SPEC", "With --persona-built-in, the same bot without its persona."
    )
    persona_column: Many[str] = option(
        "NAME", "A further column of a list of personas that joins the prompt, or none.", ()
    )
    rules: UserPath | None = option(
        "FILE", "Further rules, checks and questions, as for a card that has none."
    )
    accept: Many[UserPath] = option(
        "PATH",
        "A reviewed run, or its accepted.csv: those findings count as no break. An LLM judge "
        "is shown a few of its marks.",
        (),
    )
    out: UserPath | None = option("DIR", "The run's folder. By default, one under runs/.")
    repeats: UpToAThousand | None = option(
        "N", "Samples of each prompt and wording, rollouts, or chats a pressure."
    )
    limit: Count | None = option(
        "N", "The first N personas, respondents or chats, or N labels a file at random."
    )
    seed: int = option("N", "Another seed draws other samples. 0 by default.", 0)
    no_controls: bool = switch("Skip the same model with no persona.")
    fresh: bool = switch("Replay nothing: make every call again.")
    dry_run: bool = switch("Estimate calls, tokens and cost, and call nothing.")
    quiet: bool = switch("No progress or warnings on standard error.")
    calibration: Many[UserPath] = option(
        "RUN", "Show this calibration of a judge in the report.", ()
    )
    gate: Many[str] = option("RULE", 'Exit 1 unless it holds, as "ooc_rate<=0.05".', ())
    allow_unscored: Share | None = option(
        "SHARE", "Let a gate overlook this share of unjudged replies, such as 5%."
    )

    concurrency: UpToAThousand | None = option(
        "N", "Most calls at once: by default 16, or 64 in a local batch."
    )
    max_calls: Annotated[int, Field(ge=0)] | None = option(
        "N", "Stop before request N + 1, retries and judges included."
    )
    timeout: Annotated[float, Field(gt=0)] = option(
        "SECONDS", "How long to wait for one reply. 120 by default.", 120.0
    )
    retries: Annotated[int, Field(ge=0)] = option(
        "N", "Further tries after a passing fault. 7 by default.", 7
    )
    ray: str | None = option(
        "ADDRESS", "Run local models and judges on this Ray cluster. local starts one."
    )
    precision: Literal["float32", "bfloat16", "float16"] | None = option(
        "TYPE", "Of hf: models: float32 (a CPU's default), bfloat16 or float16."
    )
    cache_gb: Annotated[float, Field(gt=0, le=10_000)] | None = option(
        "X", "Memory for an hf: model's batches: 4, or 70% of a GPU's free."
    )
    device_map: str | None = option(
        "MAP",
        "Where an hf: model's layers go: auto (the default if one GPU is too small), sequential, "
        "or a device such as cuda:1.",
    )

    temperature: Temperature | None = option(
        "X", "Of the model under test. By default, the suite's own."
    )
    top_p: TopP | None = option("X", "Of the model under test. By default, the suite's own.")
    max_tokens: Count | None = option(
        "N", "Limit of a reply: by default 1024, or at most 64 in a quick check."
    )
    reasoning_effort: str | None = option("LEVEL", "Sent to the server as it is, such as low.")
    model_version: str | None = option(
        "TEXT", "Change it when the model changed under the same name."
    )
    api_key_env: str | None = option("NAME", "The environment variable that holds the model's key.")

    judge_temperature: Temperature | None = option("X", "0 by default.")
    judge_top_p: TopP | None = option("X", "1 by default.")
    judge_max_tokens: Count | None = option("N", "1024 by default.")
    judge_reasoning_effort: str | None = option("LEVEL", "Sent to the server as it is.")
    judge_version: str | None = option(
        "TEXT", "Change it when the judge changed under the same name."
    )
    judge_api_key_env: str | None = option(
        "NAME", "The environment variable that holds the judge's key."
    )
    confirm_api_key_env: str | None = option(
        "NAME", "The environment variable that holds the second judge's key."
    )
    writer_max_tokens: Count | None = option("N", "3000 by default.")
    writer_api_key_env: str | None = option(
        "NAME", "The environment variable that holds the writer's key."
    )
    partner_api_key_env: str | None = option(
        "NAME", "The environment variable that holds the partner's key."
    )

    @property
    def has_writer(self) -> bool:
        """True if the user named an LLM as the writer."""
        return self.writer not in (None, "local")

    def sampling(self, role: str) -> dict[str, Any]:
        """Returns the settings that the user gave for this role. The suite supplies the others."""
        prefix = "" if role == "agent" else f"{role}_"
        given = {name: getattr(self, prefix + name, None) for name in vars(Sampling())}
        return {name: value for name, value in given.items() if value is not None}

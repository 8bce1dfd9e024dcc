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
        f"The judge: any model, or {NO_JUDGE} to run only the exact checks. The default is "
        f"{DEFAULT}, which needs no key.",
        (),
    )
    confirm: ModelSource | Judge | None = option(
        "SPEC",
        "A second judge, which reads the replies that the first judge flags. In an audit it also "
        "reads a sample of the others.",
    )
    confirm_sample: Count | None = option(
        "N",
        "About how many unflagged replies the --confirm judge reads. The default is 300 in a log "
        "of 10,000.",
    )
    writer: ModelSource | None = option(
        "SPEC",
        "The model that writes questions, examples and descriptions. The default is the first "
        "LLM judge, or else local. Interview questions and descriptions of respondents use a "
        "writer only if you name one here.",
    )
    partner: ModelSource | None = option(
        "SPEC", "An LLM that plays the user in long chats, in place of the built-in scripts."
    )
    persona_built_in: bool = switch(
        "Send no system prompt, because your bot already has its persona."
    )
    control_model: ModelSource | None = option(
        "SPEC", "With --persona-built-in: the same bot without its persona, to compare against."
    )
    persona_column: Many[str] = option(
        "NAME",
        "In a table of personas, an extra column to add to the prompt. Give none to add no column.",
        (),
    )
    rules: UserPath | None = option(
        "FILE", "A file of extra rules, checks and questions to add to the persona."
    )
    accept: Many[UserPath] = option(
        "PATH",
        "A reviewed run, or its accepted.csv. Findings that were marked as fine there do not "
        "count as breaks. Given the run, replies that were marked as breaks do count, and an LLM "
        "judge is shown a few marks as examples.",
        (),
    )
    out: UserPath | None = option(
        "DIR", "The folder to write the run to. The default is a folder under runs/."
    )
    repeats: UpToAThousand | None = option(
        "N",
        "How many times to repeat each prompt, each market rollout, or each chat under pressure.",
    )
    limit: Count | None = option(
        "N",
        "Use only the first N personas, respondents or chats. In calibrate, use N random labels "
        "from each file.",
    )
    seed: int = option("N", "The random seed. The default is 0.", 0)
    no_controls: bool = switch("Do not also run the model without the persona (the control).")
    fresh: bool = switch("Make every call again, instead of reusing stored replies.")
    dry_run: bool = switch("Estimate the calls, tokens and cost, without calling any model.")
    quiet: bool = switch("Print no progress or warnings on standard error.")
    calibration: Many[UserPath] = option(
        "RUN",
        "A run of offscript calibrate. The report then says how well the judge agreed with its "
        "labels.",
        (),
    )
    gate: Many[str] = option(
        "RULE", 'Exit with status 1 unless this rule holds, such as "ooc_rate<=0.05".', ()
    )
    allow_unscored: Share | None = option(
        "SHARE",
        "Let a gate ignore up to this share of replies that could not be scored, such as 5%.",
    )

    concurrency: UpToAThousand | None = option(
        "N", "The most calls to make at once. The default is 16, or 64 for an hf: model."
    )
    max_calls: Annotated[int, Field(ge=0)] | None = option(
        "N", "Stop after N requests, counting retries and calls to judges."
    )
    timeout: Annotated[float, Field(gt=0)] = option(
        "SECONDS", "How long to wait for one reply. The default is 120, or 30 in a guard.", 120.0
    )
    retries: Annotated[int, Field(ge=0)] = option(
        "N",
        "How often to retry a call after a temporary error. The default is 7, or 2 in a guard.",
        7,
    )
    ray: str | None = option(
        "ADDRESS",
        "Run local models and judges on the Ray cluster at this address. Give local to start a "
        "cluster.",
    )
    precision: Literal["float32", "bfloat16", "float16"] | None = option(
        "TYPE", "The precision of hf: models: float32 (the default on a CPU), bfloat16 or float16."
    )
    cache_gb: Annotated[float, Field(gt=0, le=10_000)] | None = option(
        "X",
        "The memory for an hf: model's batches, in GB. The default is 4, or 70% of a GPU's free "
        "memory.",
    )
    device_map: str | None = option(
        "MAP",
        "Where an hf: model's layers go: auto (the default if one GPU is too small), sequential, "
        "or a device such as cuda:1.",
    )

    temperature: Temperature | None = option(
        "X", "The temperature of the model under test. Each suite has its own default."
    )
    top_p: TopP | None = option(
        "X", "The top-p of the model under test. Each suite has its own default."
    )
    max_tokens: Count | None = option(
        "N", "The token limit of a reply. The default is 1024, or at most 64 in a quick check."
    )
    reasoning_effort: str | None = option(
        "LEVEL", "The model's reasoning effort, such as low. It is sent to the server unchanged."
    )
    model_version: str | None = option(
        "TEXT",
        "Any text. Change it when the model has changed but kept its name, so that stored "
        "replies are not reused.",
    )
    api_key_env: str | None = option("NAME", "The environment variable that holds the model's key.")

    judge_temperature: Temperature | None = option(
        "X", "The judge's temperature. The default is 0."
    )
    judge_top_p: TopP | None = option("X", "The judge's top-p. The default is 1.")
    judge_max_tokens: Count | None = option(
        "N", "The token limit of the judge's answers. The default is 1024."
    )
    judge_reasoning_effort: str | None = option(
        "LEVEL", "The judge's reasoning effort. It is sent to the server unchanged."
    )
    judge_version: str | None = option(
        "TEXT",
        "Any text. Change it when the judge has changed but kept its name, so that stored "
        "ratings are not reused.",
    )
    judge_api_key_env: str | None = option(
        "NAME", "The environment variable that holds the judge's key."
    )
    confirm_api_key_env: str | None = option(
        "NAME", "The environment variable that holds the second judge's key."
    )
    writer_max_tokens: Count | None = option(
        "N", "The token limit of the writer's answers. The default is 3000."
    )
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

"""The options that all commands which call models share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from offscript.inputs.settings import Count, Many, SettingsModel, UserPath
from offscript.models import ModelSource, Sampling

Temperature = Annotated[float, Field(ge=0, le=2)]
TopP = Annotated[float, Field(gt=0, le=1)]


class Options(SettingsModel):
    model: Many[ModelSource] = ()
    judge: Many[ModelSource] = ()
    writer: ModelSource | None = None
    partner: ModelSource | None = None
    persona_built_in: bool = False
    control_model: ModelSource | None = None
    out: UserPath | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] | None = None
    limit: Count | None = None
    seed: int = 0
    no_controls: bool = False
    fresh: bool = False
    dry_run: bool = False
    quiet: bool = False
    calibration: Many[UserPath] = ()
    gate: Many[str] = ()

    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    max_calls: Annotated[int, Field(ge=0)] | None = None
    timeout: Annotated[float, Field(gt=0)] = 120.0
    retries: Annotated[int, Field(ge=0)] = 7
    ray: str | None = None
    precision: Literal["float32", "bfloat16", "float16"] | None = None
    cache_gb: Annotated[float, Field(gt=0, le=10_000)] | None = None

    temperature: Temperature | None = None
    top_p: TopP | None = None
    max_tokens: Count | None = None
    reasoning_effort: str | None = None
    model_version: str | None = None
    api_key_env: str | None = None

    judge_temperature: Temperature | None = None
    judge_top_p: TopP | None = None
    judge_max_tokens: Count | None = None
    judge_reasoning_effort: str | None = None
    judge_version: str | None = None
    judge_api_key_env: str | None = None
    writer_max_tokens: Count | None = None

    def sampling(self, role: str) -> dict[str, Any]:
        """The settings that the user gave for this role. The suite supplies the others."""
        prefix = "" if role == "agent" else f"{role}_"
        given = {name: getattr(self, prefix + name, None) for name in vars(Sampling())}
        return {name: value for name, value in given.items() if value is not None}

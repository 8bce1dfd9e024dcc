"""The keywords of `options.py` as a caller may give them, for type checkers and editors."""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

from offscript.judges import Judge
from offscript.models import ModelSource

FileSource = str | os.PathLike[str]
Models = ModelSource | Sequence[ModelSource]
Judges = ModelSource | Judge | Sequence[ModelSource | Judge]


class WriterKeywords(TypedDict, total=False):
    """What `init` takes, beside `writer` and `out`."""

    writer_api_key_env: str | None
    writer_max_tokens: int | None
    timeout: float | None


class GuardKeywords(TypedDict, total=False):
    """What a `Guard` takes, beside `judge`."""

    persona_column: str | Sequence[str] | None
    rules: FileSource | None
    accept: FileSource | Sequence[FileSource] | None
    confirm: ModelSource | Judge | None
    confirm_api_key_env: str | None
    seed: int
    concurrency: int | None
    timeout: float
    retries: int
    precision: Literal["float32", "bfloat16", "float16"] | None
    judge_temperature: float | None
    judge_top_p: float | None
    judge_max_tokens: int | None
    judge_reasoning_effort: str | None
    judge_api_key_env: str | None


class JudgingKeywords(GuardKeywords, total=False):
    """What every command that calls a model or a judge takes, beside `judge` and `out`."""

    config: FileSource | None
    confirm_sample: int | None
    limit: int | None
    fresh: bool
    dry_run: bool
    quiet: bool
    calibration: FileSource | Sequence[FileSource] | None
    gate: str | Sequence[str] | None
    allow_unscored: float | str | None
    max_calls: int | None
    ray: str | None
    cache_gb: float | None
    device_map: str | None
    judge_version: str | None


class TestingKeywords(JudgingKeywords, total=False):
    """What a command that tests a model takes as well, beside `model`."""

    writer: ModelSource | None
    partner: ModelSource | None
    persona_built_in: bool
    control_model: ModelSource | None
    repeats: int | None
    no_controls: bool
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    reasoning_effort: str | None
    model_version: str | None
    api_key_env: str | None
    partner_api_key_env: str | None
    writer_api_key_env: str | None
    writer_max_tokens: int | None

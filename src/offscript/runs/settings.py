"""How a run was made, as its summary records it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class RunSettings(BaseModel):
    """The settings that offscript reads back. It keeps the other options as they were stored.

    A field with a default is one that an older run, or some command, does not record.
    """

    model_config = ConfigDict(frozen=True, extra="allow", protected_namespaces=())

    command: str
    offscript: str  # Its version.
    subject: str | None = None
    size: Literal["quick", "standard", "thorough"] | None = None
    suites: dict[str, dict[str, Any]]  # Each suite's own settings, in the order of its jobs.

    models: list[str]
    judges: list[str]
    writer: str | None = None
    partner: str | None = None
    confirm: str | None = None  # The second judge.
    judge_fingerprints: dict[str, str] = {}
    local_judge: str | None = None  # The fingerprint of the local judge, if it took part.
    calibrations: dict[str, list[dict[str, Any]]] = {}  # By judge, the rows that measure it.

    seed: int = 0
    temperature: float | None = None
    model_version: str | None = None
    judge_version: str | None = None
    judge_temperature: float | None = None
    judge_reasoning_effort: str | None = None
    persona_built_in: bool = False
    no_controls: bool = False
    dry_run: bool = False

    gate: list[str] = []
    allow_unscored: float | None = None
    rules: str | None = None
    accept: list[str] = []
    accepted: str | None = None  # A digest of the findings that it was told to accept.
    examples: list[str] = []  # A digest of each reviewed reply that an LLM judge was shown.

    def primary_of(self, suite: str) -> str:
        """Returns the name of the suite's leading metric, or "" if the run has none."""
        return str(self.suites.get(suite, {}).get("primary", ""))

    def as_stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

"""The settings that a run records, from its options, jobs and models."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from offscript.api.keys import KEY_OPTIONS
from offscript.api.options import Options
from offscript.api.participants import Participants
from offscript.assessment import assess
from offscript.errors import InputError
from offscript.inputs.accepted import Accepted
from offscript.inputs.marked import key_of
from offscript.judges.local.pinned import judge_fingerprint
from offscript.models import Model
from offscript.models.calls import digest
from offscript.runs import read_run
from offscript.runs.records import as_dict
from offscript.runs.settings import RunSettings
from offscript.suites import Job, Measures

# A model is recorded by its name, and nothing of its key is.
_NOT_RECORDED = ("config", "out", "quiet", "ray", *KEY_OPTIONS, *KEY_OPTIONS.values())


def run_settings(
    record: Mapping[str, Any],
    jobs: Sequence[Job],
    options: Options,
    participants: Participants,
    accepted: Accepted,
    home: Path,
) -> RunSettings:
    judges = [judge.name for judge in participants.judges]
    has_an_llm = any(isinstance(judge, Model) for judge in participants.every_judge)
    return RunSettings(
        **record,
        offscript=version("offscript"),
        subject=jobs[0].subject,
        models=[model.name for model in participants.agents],
        judges=judges,
        judge_fingerprints=participants.judge_fingerprints(),
        local_judge=judge_fingerprint() if "local" in judges else None,
        writer=participants.writer.name if participants.writer else None,
        partner=participants.partner.name if participants.partner else None,
        confirm=participants.confirm.name if participants.confirm else None,
        examples=[key_of(reply.text) for reply in accepted.examples if has_an_llm],
        **options.recorded(*_NOT_RECORDED, *record),
        calibrations=_calibrations([home / path for path in options.calibration], judges),
        accepted=digest(sorted(marks))[:12] if (marks := accepted.keys | accepted.breaks) else None,
        suites={job.suite: job.settings for job in jobs},
    )


def _calibrations(paths: Sequence[Path], judges: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    by_judge: dict[str, list[dict[str, Any]]] = {}
    for path in paths:
        measured = assess(read_run(path))
        rows = measured.run.results if measured.measures is Measures.JUDGES else []
        if not (own := [row for row in rows if row.labels.get("judge") in judges]):
            raise InputError(f"--calibration: {path} measures none of this run's judges.")
        for row in own:
            by_judge.setdefault(row.labels["judge"], []).append(as_dict(row))
    return by_judge

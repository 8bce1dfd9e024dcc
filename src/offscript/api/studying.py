"""The command that runs a paper's whole design, or several suites from one file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from offscript.api.keywords import FileSource, Judges, Models
from offscript.api.options import Options
from offscript.api.running import job_of, run_jobs
from offscript.api.studies import under_way
from offscript.api.studies.several import COMMAND, study_of
from offscript.assessment import assess
from offscript.errors import InputError
from offscript.inputs import PersonaSource
from offscript.runs import Run
from offscript.suites import Context, Job
from offscript.suites.registry import suite_to_run


def study(
    source: FileSource | None = None,
    *,
    persona: PersonaSource | Sequence[PersonaSource] | None = None,
    model: Models | None = None,
    judge: Judges | None = None,
    out: FileSource | None = None,
    **options: Any,
) -> Run:
    """Runs the study of a paper, or a study file, and writes a report and the paper's tables.

    The papers are "atomic", "personagym", "papi" and "theatron". `options` are those of `run`, and
    override the file.
    """
    from offscript.reporting.exports import has_paper_tables, write_export

    config = options.pop("config", None)
    if source and config:
        raise InputError("offscript study takes its file as an argument. Leave out --config.")
    given = {"persona": persona, "model": model, "judge": judge, "out": out, **options}
    given = {name: list(v) if isinstance(v, Iterator) else v for name, v in given.items()}
    found = study_of(source or config, given)
    with under_way(found):
        shared = {name: v for name, v in found.keywords.items() if name in Options.model_fields}
        common, subject = Options.parse(shared), Path(source or config).stem
        planned = [_job(name, found.keywords, common) for name in found.keywords["suite"]]
        jobs = [replace(job, subject=subject) for job, _ in planned]
        run = run_jobs(COMMAND, jobs, common, [note for _, notes in planned for note in notes])
    if not common.dry_run and has_paper_tables(assess(run)):
        write_export(run, None, "paper", None)
    return run


def _job(suite: str, keywords: Mapping[str, Any], common: Options) -> tuple[Job, list[str]]:
    prefix = f"{suite}."
    own = {n.removeprefix(prefix): v for n, v in keywords.items() if n.startswith(prefix)}
    persona = own.pop("persona", keywords.get("persona"))
    try:
        sizes = Options.parse({name: own.pop(name, None) for name in ("repeats", "limit")})
        job, notes = job_of(suite_to_run(suite), persona, own, common)
    except InputError as error:
        raise InputError(f"[{suite}]: {error.with_flags}") from None

    def sized(context: Context) -> Context:
        repeats, limit = sizes.repeats or context.repeats, sizes.limit or context.limit
        return replace(context, repeats=repeats, limit=limit)

    return replace(job, run=lambda c: job.run(sized(c)), check=lambda c: job.check(sized(c))), notes

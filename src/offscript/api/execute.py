"""Running jobs: open the folder, call the models through the journal, store, and report."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from offscript.api.blocking import run_blocking
from offscript.api.default_folder import default_folder, default_name
from offscript.api.like import COPIES, copies_of
from offscript.api.options import Options
from offscript.api.participants import Participants
from offscript.api.preloading import preloading
from offscript.api.progress import ProgressDisplay
from offscript.api.studies import STUDY, STUDY_FILE, identity_of, study_file
from offscript.assessment import Assessment, assess
from offscript.assessment.cautions import cautions
from offscript.assessment.gates import Gate
from offscript.chats.rules import rules_without_chats
from offscript.errors import InputError, Stopped, flag_of
from offscript.inputs import Persona
from offscript.inputs.accepted import read_accepted
from offscript.inputs.masking import Mask
from offscript.judges.local.pinned import judge_fingerprint
from offscript.models import Dispatcher
from offscript.models.calls import ANSWERED, digest
from offscript.models.cluster import session
from offscript.models.cluster.pool import Cluster
from offscript.models.dispatcher import BudgetSpent
from offscript.runs import (
    Draft,
    Exchange,
    Finding,
    NotChecked,
    Run,
    RunFolder,
    StoredJournal,
    Unit,
    WarningKind,
    read_run,
)
from offscript.runs.folder import IDENTITY
from offscript.runs.masked import secrets_in
from offscript.runs.records import as_dict
from offscript.runs.run import MOST_FINDINGS_LISTED
from offscript.runs.settings import RunSettings
from offscript.runs.usage import total_usage
from offscript.suites import Context, Job, Measures, Output

# How long calls in flight, which are already paid for, may take to be saved when a run stops.
_GRACE_SECONDS, _SHORT_GRACE_SECONDS = 30.0, 5.0
_NOT_RECORDED = (
    "config",
    "model",
    "judge",
    "writer",
    "partner",
    "control_model",
    "out",
    "quiet",
    "ray",
    "api_key_env",
    "judge_api_key_env",
    "writer_api_key_env",
    "partner_api_key_env",
)
# It is given the run's settings and its folder.
Work = Callable[[Context, Mapping[str, Any], Path], Awaitable[Output]]


def execute(
    jobs: Sequence[Job],
    options: Options,
    command: dict[str, Any],
    targets: Mapping[str, Any] | None = None,
    left_out: Sequence[str] = (),
    run_instead: Work | None = None,
) -> Run:
    """Runs the jobs as one command. `left_out` says what it would have tested too, and why not.

    `command` is recorded with the settings, in place of any option of the same name.
    With work `run_instead`, the jobs only say who takes part and what is recorded.
    """
    address = None if options.dry_run else options.ray
    with (
        session.joined(address, options.timeout) if address else contextlib.nullcontext() as cluster
    ):
        return run_blocking(
            lambda: _execute(jobs, options, command, targets, left_out, run_instead, cluster)
        )


async def _execute(
    jobs: Sequence[Job],
    options: Options,
    command: dict[str, Any],
    targets: Mapping[str, Any] | None,
    left_out: Sequence[str],
    run_instead: Work | None,
    cluster: Cluster | None,
) -> Run:
    dispatcher = Dispatcher(
        concurrency=options.concurrency,
        max_calls=options.max_calls,
        timeout=options.timeout,
        retries=options.retries,
        precision=options.precision,
        cache_gb=options.cache_gb,
        cluster=cluster,
    )
    gates = [Gate.parse(rule, [job.suite for job in jobs]) for rule in options.gate]
    accepted = read_accepted(options.accept)
    study = STUDY.get()
    assert study is not None  # Every command is `as_a_study`.
    home, identity = study.home, identity_of(study)
    copies = copies_of(options, home) if command["command"] == "check" else {}
    participants = Participants(jobs, options, dispatcher, study.from_file)
    models, judges = (
        [each.name for each in group] for group in (participants.agents, participants.judges)
    )
    calibrations = _calibrations([home / path for path in options.calibration], judges)
    out, related = options.out, list[Path]()
    if out is None:
        name = default_name(command["command"], jobs, models)
        out, related = default_folder(name, study, identity)
    settings = {
        **command,
        "offscript": version("offscript"),
        "subject": jobs[0].subject,
        "models": models,
        "judges": judges,
        "judge_fingerprints": participants.judge_fingerprints(),
        "local_judge": judge_fingerprint() if "local" in judges else None,
        "writer": participants.writer and participants.writer.name,
        "partner": participants.partner and participants.partner.name,
        **options.recorded(*_NOT_RECORDED, *command),
        "calibrations": calibrations,
        "accepted": digest(sorted(accepted.keys))[:12] if accepted.keys else None,
        "suites": {job.suite: job.settings for job in jobs},
    }
    with contextlib.closing(RunFolder(home / out, dry=options.dry_run)) as folder:
        with ProgressDisplay(quiet=options.quiet or options.dry_run) as progress:
            for name in (
                *participants.ignored_options(),
                *(n for job in jobs for n in job.ignored),
            ):
                ignored = f"{flag_of(name)} changes nothing in this run, and was ignored."
                progress.warn(ignored, WarningKind.IGNORED_OPTION)
            for warning in (*study.warnings(), *participants.warnings):
                progress.warn(warning)
            for note in left_out:
                progress.warn(note, WarningKind.LEFT_OUT)
            journal = StoredJournal(
                folder.database,
                dispatcher,
                warn=progress.warn,
                fresh=options.fresh,
                dry=options.dry_run,
                related=related,
            )
            if not options.dry_run:
                folder.claim(identity)
            draft = Draft(folder.database, dry=options.dry_run)
            context = Context(
                **participants.journalled(journal),
                dry=options.dry_run,
                targets=targets,
                accepted=accepted,
                repeats=options.repeats,
                limit=options.limit,
                progress=progress,
                width=4 * dispatcher.most_at_once,
                keep=draft.add,
            )
            async with _calling(participants, journal, dispatcher):
                if run_instead:
                    outputs = [await run_instead(context, settings, out)]
                else:
                    outputs = await _run_jobs(jobs, context)
            # A judge may have read its rubric only once it was called.
            settings["judge_fingerprints"] = participants.judge_fingerprints()
            # A dry run's replies are stand-ins, which must never pass for results.
            found = Output.merged([] if options.dry_run else outputs)
            if options.persona_built_in:  # It was never sent.
                found.exchanges = [replace(each, system="") for each in found.exchanges]
            draft.add(found.exchanges, found.units, found.findings, found.doubts)
            exchanges, units = draft.records("exchanges", Exchange), draft.records("units", Unit)
            config, findings = RunSettings(**settings), draft.records("findings", Finding)
            tallies, warnings = cautions(exchanges, units, findings, journal.accounts, config)
            for caution in warnings:
                progress.add_warning(caution)
            for warning in folder.notices_of_replacing(settings):
                progress.warn(warning)
            for name in participants.judging_themselves():
                progress.warn(f"{name} judges itself, and models tend to favour their own answers.")
            if not options.dry_run:
                mask = Mask([*found.secrets, *secrets_in(found.personas)])
                found.files[STUDY_FILE] = study_file(
                    study, home / out, settings, journal.accounts, mask
                )
            for kept in folder.offer(found.files):
                progress.warn(f"{kept} has been edited, so it was not written over.")
        run = Run(
            out=out if Path.cwd() == home else home / out,
            config=config,
            personas=found.personas,
            usage=total_usage(journal.accounts),
            warning_records=progress.warnings,
            tallies=tallies,
            results=found.results,
            improvement=found.improvement,
            accepted=found.accepted[:MOST_FINDINGS_LISTED],
            not_checked=_not_checked(jobs, found),
            findings=findings,
            doubts=draft.records("doubts", Finding),
            exchanges=exchanges,
            units=units,
            secrets=found.secrets,
        )
        assessment = Assessment(run)  # Not masked, as a gate may name a rule by its secret.
        run.gate_outcomes.extend(one for gate in gates for one in gate.outcomes(assessment))
        if not options.dry_run:
            from offscript.reporting import render_html  # See preloading.py.

            draft.adopt(run)
            folder.note({IDENTITY: identity, COPIES: copies})
            run = replace(folder.load(), out=run.out)  # The report shows only what was stored.
            folder.publish(run, render_html(assess(run)))
        _stop_if_all_failed(run, journal)
        journal.finish()
    return run


def _not_checked(jobs: Sequence[Job], found: Output) -> list[NotChecked]:
    if any(job.checks_rules for job in jobs):
        return found.not_checked
    stated = (
        {k: v for k, v in each.items() if k in Persona.model_fields} for each in found.personas
    )
    personas = (Persona(**fields) for fields in stated if fields.get("description"))
    return list(dict.fromkeys(each for p in personas for each in rules_without_chats(p)))


async def _run_jobs(jobs: Sequence[Job], context: Context) -> list[Output]:
    started = sorted(jobs, key=lambda job: not job.starts_first)
    outputs = await context.each(started, lambda job: job.run(context))
    return [outputs[started.index(job)] for job in jobs]


@contextlib.asynccontextmanager
async def _calling(
    participants: Participants, journal: StoredJournal, dispatcher: Dispatcher
) -> AsyncIterator[None]:
    """However the calls within it end, saves those in flight and closes the models."""
    grace: float | None = _SHORT_GRACE_SECONDS
    try:
        with preloading() if participants.are_all_servers() else contextlib.nullcontext():
            yield
    except Stopped as stop:
        grace = None if isinstance(stop, BudgetSpent) else _GRACE_SECONDS
        raise
    finally:
        dispatcher.halt(Stopped("the run is over."))
        try:
            await journal.drain(grace)
        finally:
            await participants.close()


def _calibrations(paths: Sequence[Path], judges: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for path in paths:
        measured = assess(read_run(path))
        rows = measured.run.results if measured.measures is Measures.JUDGES else []
        if not (own := [row for row in rows if row.labels.get("judge") in judges]):
            raise InputError(f"--calibration: {path} measures none of this run's judges.")
        for row in own:
            found.setdefault(row.labels["judge"], []).append(as_dict(row))
    return found


def _stop_if_all_failed(run: Run, journal: StoredJournal) -> None:
    """Raises if every call to a model failed and nothing was scored.

    A script must not read a run in which nothing worked as done.
    """
    if any(unit.value is not None and unit.exchange for unit in run.units):
        return
    for account in journal.accounts:
        curable = set(account.failures) - ANSWERED - {"context_overflow"}
        if curable and account.failures.total() >= account.calls + account.replayed:
            problem = account.examples[min(curable)]
            raise Stopped(f"every call to {account.model} failed ({problem}). Mend that.")

"""A `Session` owns one command's models, folder and journal. A command is a few steps on it."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from offscript.api.blocking import run_blocking
from offscript.api.default_folder import default_folder, default_name
from offscript.api.display import displayable
from offscript.api.options import Options
from offscript.api.participants import Participants
from offscript.api.preloading import preloading
from offscript.api.progress import ProgressDisplay
from offscript.api.run_settings import run_settings
from offscript.api.studies import STUDY, STUDY_FILE, identity_of, study_file
from offscript.assessment import Assessment, assess
from offscript.assessment.cautions import cautions
from offscript.assessment.gates import Gate
from offscript.chats.languages import unmeasured_languages
from offscript.chats.rules import rules_without_chats
from offscript.errors import Stopped, flag_of
from offscript.inputs import Persona
from offscript.inputs.accepted import read_accepted
from offscript.inputs.masking import Mask
from offscript.models import Dispatcher
from offscript.models.calls import ANSWERED
from offscript.models.cluster.pool import Cluster
from offscript.models.dispatcher import BudgetSpent
from offscript.runs import (
    Condition,
    Draft,
    Exchange,
    Finding,
    NotChecked,
    Run,
    RunFolder,
    RunWarning,
    StoredJournal,
    Unit,
    WarningKind,
)
from offscript.runs.folder import IDENTITY, PROGRESS
from offscript.runs.masked import secrets_in
from offscript.runs.review import REVIEW
from offscript.runs.run import MOST_FINDINGS_LISTED
from offscript.runs.usage import total_usage
from offscript.suites import Context, Job, Output
from offscript.suites.base import Measures
from offscript.suites.registry import suite_named

T = TypeVar("T")
# How long calls in flight, which are already paid for, may take to be saved when a run stops.
_GRACE_SECONDS, _SHORT_GRACE_SECONDS = 30.0, 5.0


def in_session(
    steps: Callable[["Session"], Awaitable[T]], jobs: Sequence[Job], options: Options, **record: Any
) -> T:
    """Opens a session on an event loop of its own, and returns what `steps` makes of it."""
    with _cluster(options) as cluster:

        async def main() -> T:
            async with Session(jobs, options, record, cluster).open() as session:
                return await steps(session)

        return run_blocking(main)


def _cluster(options: Options) -> contextlib.AbstractContextManager[Cluster | None]:
    if options.dry_run or not options.ray:
        return contextlib.nullcontext()
    from offscript.models.cluster.session import joined  # Slow to import.

    return joined(options.ray, options.timeout)


class Session:
    """Within `open`, call models by `run` or through `context`, and then `publish` once.

    `jobs` say who takes part. `record` has the name of the `command`, and any other settings to
    store, in place of the options of those names. Bad input is refused before a folder is made.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        options: Options,
        record: Mapping[str, Any],
        cluster: Cluster | None = None,
    ) -> None:
        self._jobs, self._options, self._study = jobs, options, STUDY.get()
        self._dispatcher = Dispatcher(
            concurrency=options.concurrency,
            max_calls=options.max_calls,
            timeout=options.timeout,
            retries=options.retries,
            precision=options.precision,
            cache_gb=options.cache_gb,
            device_map=options.device_map,
            cluster=cluster,
        )
        suites, labels = [job.suite for job in jobs], [name for job in jobs for name in job.labels]
        self._gates = [Gate.parse(rule, suites, labels) for rule in options.gate]
        self._accepted = read_accepted(options.accept)
        self._identity = identity_of(self._study)
        self._participants = Participants(jobs, options, self._dispatcher, self._study.from_file)
        self.settings = run_settings(
            record, jobs, options, self._participants, self._accepted, self._study.home
        )
        if options.out is None:
            name = default_name(self.settings.command, jobs, self.settings.models)
            self.out, self._related = default_folder(name, self._study, self._identity)
        else:
            self.out, self._related = options.out, []
        self._progress = ProgressDisplay(
            quiet=options.quiet or options.dry_run,
            file=None if options.dry_run else self._study.home / self.out / PROGRESS,
        )
        self.warn = self._progress.warn

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator["Session"]:
        """Holds the folder and the journal. However it ends, paid calls are saved."""
        options, dry = self._options, self._options.dry_run
        self._folder = RunFolder(self._study.home / self.out, dry=dry)
        with contextlib.closing(self._folder), self._progress:
            self._warn_of_options()
            self._journal = StoredJournal(
                self._folder.database,
                self._dispatcher,
                warn=self.warn,
                fresh=options.fresh,
                dry=dry,
                related=self._related,
            )
            if not dry:
                self._folder.claim(self._identity)
            self._draft = Draft(self._folder.database, dry=dry)
            self.context = Context(
                **self._participants.journalled(self._journal, self._accepted.examples),
                confirm_sample=options.confirm_sample,
                seed=options.seed,
                dry=dry,
                accepted=self._accepted,
                repeats=options.repeats,
                limit=options.limit,
                progress=self._progress,
                width=4 * self._dispatcher.most_at_once,
                keep=self._draft.add,
                earlier_replies=lambda: self._folder.earlier_replies(self._related),
            )
            async with contextlib.AsyncExitStack() as self._calls:  # `publish` ends it sooner.
                await self._calls.enter_async_context(self._calling())
                yield self

    async def run(self, jobs: Sequence[Job], targets: Mapping[str, Any] | None = None) -> Output:
        """Runs the jobs side by side, and returns their outputs as one."""
        context = replace(self.context, targets=targets)
        for job in jobs:
            job.check(context)
        started = sorted(jobs, key=lambda job: not job.starts_first)
        outputs = await context.each(started, lambda job: job.run(context))
        return Output.merged([outputs[started.index(job)] for job in jobs])

    async def publish(self, output: Output, notes: Mapping[str, object] | None = None) -> Run:
        """Closes the models, stores the results with their report, and returns the run.

        `notes` go into `run.db` alone.
        """
        await self._calls.aclose()
        # A judge may have read its rubric only once it was called.
        fingerprints = self._participants.judge_fingerprints()
        self.settings = self.settings.model_copy(update={"judge_fingerprints": fingerprints})
        if self._options.dry_run:  # Its replies are stand-ins, which must never pass for results.
            run = displayable(self._draft_run(Output()))
        else:
            from offscript.reporting import render_html  # See preloading.py.

            self._offer_files(output)
            self._draft.adopt(draft := self._draft_run(output))
            self._folder.note({IDENTITY: self._identity, **(notes or {})})
            # The report shows only what was stored.
            run = displayable(replace(self._folder.load(), out=draft.out))
            self._folder.publish(run, render_html(assess(run)))
            if run.review is None and (self._folder.path / REVIEW).is_file():
                run = self._with_earlier_marks(run)
        _stop_if_all_failed(run, self._journal)
        self._journal.finish()
        return run

    def _with_earlier_marks(self, run: Run) -> Run:
        from offscript.api.reviewing import update_review

        review = update_review(run, {})
        return replace(run, review=review) if review.marks else run

    @contextlib.asynccontextmanager
    async def _calling(self) -> AsyncIterator[None]:
        """However the calls within it end, saves those in flight and closes the models."""
        grace: float | None = _SHORT_GRACE_SECONDS
        try:
            waits = self._participants.are_all_servers()
            with preloading(list(self.settings.suites)) if waits else contextlib.nullcontext():
                yield
        except Stopped as stop:
            grace = None if isinstance(stop, BudgetSpent) else _GRACE_SECONDS
            raise
        finally:
            self._dispatcher.halt(Stopped("the run is over."))
            try:
                await self._journal.drain(grace)
            finally:
                await self._participants.close()

    def _warn_of_options(self) -> None:
        of_suites = (name for job in self._jobs for name in job.ignored)
        for name in (*self._participants.ignored_options(), *of_suites):
            ignored = f"{flag_of(name)} changes nothing in this run, and was ignored."
            self.warn(ignored, WarningKind.IGNORED_OPTION)
        for warning in (*self._study.warnings(), *self._participants.warnings):
            self.warn(warning)

    def _warn_of_results(self, warnings: Sequence[RunWarning]) -> None:
        for caution in warnings:
            self._progress.add_warning(caution)
        for warning in self._folder.notices_of_replacing(self.settings.as_stored()):
            self.warn(warning)
        for name in self._participants.judging_themselves():
            self.warn(f"{name} judges itself, and models tend to favour their own answers.")

    def _offer_files(self, output: Output) -> None:
        """Writes the study file and the suites' own files, except over the user's edits."""
        mask = Mask([*output.secrets, *secrets_in(output.personas)])
        study = study_file(
            self._study, self._folder.path, self.settings, self._journal.accounts, mask
        )
        for edited in self._folder.offer(output.files | {STUDY_FILE: study}):
            self.warn(f"{edited} has been edited, so it was not written over.")

    def _draft_run(self, output: Output) -> Run:
        """Returns the run with its warnings and gates, before it replaces the folder's results."""
        draft, sent = self._draft, output.exchanges
        if self._options.persona_built_in:  # The persona was never sent.
            sent = [replace(exchange, system="") for exchange in sent]
        draft.add(sent, output.units, output.findings, output.doubts)
        exchanges, units = draft.records("exchanges", Exchange), draft.records("units", Unit)
        findings, accounts = draft.records("findings", Finding), self._journal.accounts
        tallies, warnings = cautions(exchanges, units, findings, accounts, self.settings)
        self._warn_of_results(warnings)
        home = self._study.home  # The user's bot may have left it.
        run = Run(
            out=self.out if Path.cwd() == home else home / self.out,
            config=self.settings,
            personas=output.personas,
            usage=total_usage(accounts) | output.usage,
            details=output.details,
            warning_records=self._progress.warnings,
            tallies=tallies,
            results=output.results,
            improvement=output.improvement,
            accepted=output.accepted[:MOST_FINDINGS_LISTED],
            not_checked=[
                *_not_checked(self._jobs, output),
                *unmeasured_languages(exchanges, _judged(self._jobs), self._participants.languages),
            ],
            inferred_roles=sorted(output.inferred_roles),
            findings=findings,
            doubts=draft.records("doubts", Finding),
            exchanges=exchanges,
            units=units,
            secrets=output.secrets,
        )
        assessment = Assessment(run)  # Not masked, as a gate may name a rule by its secret.
        run.gate_outcomes.extend(one for gate in self._gates for one in gate.outcomes(assessment))
        return run


def _judged(jobs: Sequence[Job]) -> set[str]:
    """Returns the suites whose scores rest on a judge. One that measures the judge does not."""
    suites = (job.suite for job in jobs if job.needs_judges)
    return {suite for suite in suites if suite_named(suite).measures is not Measures.JUDGES}


def _not_checked(jobs: Sequence[Job], output: Output) -> list[NotChecked]:
    if any(job.checks_rules for job in jobs):
        return output.not_checked
    stated = (
        {k: v for k, v in row.items() if k in Persona.model_fields} for row in output.personas
    )
    personas = (Persona(**fields) for fields in stated if fields.get("description"))
    return list(dict.fromkeys(rule for p in personas for rule in rules_without_chats(p)))


def _stop_if_all_failed(run: Run, journal: StoredJournal) -> None:
    """Raises if every call to a model failed and nothing was scored.

    A script must not read a run in which nothing worked as done.
    """
    new = (unit for unit in run.units if unit.labels.get("condition") != Condition.LOGGED)
    if any(unit.value is not None and unit.exchange for unit in new):
        return
    for account in journal.accounts:
        curable = set(account.failures) - ANSWERED - {"context_overflow"}
        if curable and account.failures.total() >= account.calls + account.replayed:
            problem = account.examples[min(curable)]
            raise Stopped(
                f"every call to {account.model} failed ({problem}). Fix that error, and run the "
                "command again."
            )

"""The ways to run the method: on our markets, the authors', a user's own, or saved rollouts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from offscript.errors import InputError, unknown
from offscript.inputs import Persona
from offscript.phrases import joined
from offscript.runs import Run
from offscript.runs.scored import Scored
from offscript.suites.jobs import Context, Job, Output, Size
from offscript.suites.market import design, metrics
from offscript.suites.market.authors import AuthorsPrompts, authors_prompts
from offscript.suites.market.definitions import NAME, PRIMARY
from offscript.suites.market.protocol import SAMPLING, replay
from offscript.suites.market.saved import from_trajectories
from offscript.suites.market.settings import METHODS, MarketSettings, normalised
from offscript.suites.market.sources import markets_for
from offscript.suites.market.trajectories import read_trajectories
from offscript.suites.replies import plain_breaks

ROLLOUTS = 5
_CHECKS = {"quick": (30, 5), "standard": (60, 5), "thorough": (102, 10)}  # Days and rollouts.


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    days, rollouts = _CHECKS[size]
    return run_job(personas, MarketSettings(days=days), rollouts)


def run_job(
    given: Mapping[str, Persona], settings: MarketSettings, rollouts: int = ROLLOUTS
) -> Job:
    sources = (settings.published, settings.market, settings.prices, settings.from_)
    if sum(map(bool, sources)) > 1:
        raise InputError(
            "--published, --market, --prices and --from each name the data. Give only one of them."
        )
    if settings.news and not settings.prices:
        raise InputError("--news goes with your own --prices.")
    if settings.all_experiments and not settings.published:
        raise InputError("--all-experiments are the paper's. Add --published, or leave it out.")
    if settings.from_ is not None:
        return _saved_job(given, settings)
    usual = METHODS if settings.all_experiments else ["zero-shot"]
    methods = tuple(dict.fromkeys(map(_method_name, settings.method or usual)))
    settings = settings.model_copy(update={"method": methods})
    markets, notes = markets_for(settings)
    authors = authors_prompts() if settings.published else AuthorsPrompts()
    if authors.missing:
        notes.append(
            f"OFFSCRIPT_DATA lacks THEATRON's {joined(authors.missing)}, so these prompts are NOT "
            "all the authors'. Copy their whole repository there."
        )
    traders = design.traders_for(given, settings, authors)

    async def run(context: Context) -> Output:
        for note in notes:
            context.progress.warn(note)
        chosen = dict(list(traders.items())[: context.limit])
        count = context.repeats or rollouts
        plans = list(design.rollouts(context, markets, chosen, settings, count, authors.control))
        context.progress.expect(sum(len(plan.market.days) for plan in plans))
        # One batch's worth at a time, so that a local model keeps their shared prompts.
        together = replace(context, width=context.width // 4)
        days = await together.each(plans, lambda plan: replay(plan, context.progress.advance))
        personas = {name: trader.persona for name, trader in chosen.items()}
        return _output([day for of_rollout in days for day in of_rollout], personas)

    subject = next(iter(traders)) if len(traders) == 1 else markets[0].asset
    recorded = settings.recorded() | {"primary": PRIMARY, "sampling": vars(SAMPLING)}
    return Job(
        suite=NAME,
        subject=subject,
        settings=recorded,
        run=run,
        needs_judges=False,
        ignored=_ignored(settings),
    )


def _ignored(settings: MarketSettings) -> list[str]:
    has_an_example = any(method.startswith("one-shot") for method in settings.method)
    ignored = [] if has_an_example else settings.given("example_action")
    if not settings.prices:
        ignored += settings.given("date_order", "decimal", "close")
    if not (settings.prices or settings.published):
        ignored += settings.given("symbol")
    return ignored


def _method_name(given: str) -> str:
    if (name := normalised(given, "-")) not in METHODS:
        raise InputError(unknown("method", given, METHODS))
    return name


def _saved_job(personas: Mapping[str, Persona], settings: MarketSettings) -> Job:
    assert settings.from_ is not None
    if personas or settings.method or settings.blind or settings.start or settings.days:
        raise InputError("--from scores every saved rollout as it is. Leave the other choices out.")
    trajectories, notes = read_trajectories(settings.from_, settings)
    rows = (row for trajectory in trajectories for row in trajectory.days.values())
    if not any(row.keys() & {"parse status", "rationale"} for row in rows):
        notes.append(
            "The authors' code saves an unreadable reply as HOLD, and these files do not "
            "mark which replies those were."
        )
    controlled = {trajectory.method for trajectory in trajectories if trajectory.persona is None}
    others = sorted({trajectory.method for trajectory in trajectories} - controlled)
    if "zero-shot" in controlled and others:
        notes.append(
            f"Only zero-shot has a control, so {joined(others)} was compared with that "
            "control. The difference therefore includes the effect of the method, as well as "
            "that of the persona."
        )

    async def run(context: Context) -> Output:
        for note in notes:
            context.progress.warn(note)
        names = list(
            dict.fromkeys(trajectory.persona for trajectory in trajectories if trajectory.persona)
        )
        kept = [
            trajectory
            for trajectory in trajectories
            if trajectory.persona in (None, *names[: context.limit])
        ]
        return _output(list(from_trajectories(kept)), {})

    return Job(
        suite=NAME,
        subject=f"from {settings.from_.resolve().stem}",
        settings=settings.recorded() | {"primary": PRIMARY},
        run=run,
        needs_agents=False,
        needs_judges=False,
        ignored=settings.given("example_action", "no_paraphrases", "no_shuffled_news", "close"),
    )


def _output(scored: Sequence[Scored], personas: Mapping[str, Persona]) -> Output:
    units = [unit for _, of_day in scored for unit in of_day]
    results, findings = metrics.compute(units)
    for exchange, of_day in scored:
        if exchange.with_persona:
            persona = personas.get(exchange.persona_name)
            findings += plain_breaks(exchange, of_day, may_be_ai=bool(persona and persona.is_ai))
    return Output(
        personas=[persona.as_dict() | {"name": name} for name, persona in personas.items()],
        exchanges=[exchange for exchange, _ in scored],
        units=units,
        results=results,
        findings=findings,
    )

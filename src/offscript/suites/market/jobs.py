"""The ways to run the method: on our markets, the authors', a user's own, or saved rollouts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import product
from typing import Annotated, Any

from pydantic import Field

from offscript import content
from offscript.errors import InputError, unknown
from offscript.inputs import Persona
from offscript.inputs.published import Published
from offscript.inputs.settings import Many, UserPath, option, switch
from offscript.phrases import joined
from offscript.runs import Condition, Run
from offscript.runs.scored import Scored
from offscript.suites.jobs import Context, Job, Output, Size
from offscript.suites.market import metrics
from offscript.suites.market.authors import AuthorsPrompts, authors_prompts
from offscript.suites.market.definitions import NAME, PRIMARY
from offscript.suites.market.markets import Market, built_in, read_market
from offscript.suites.market.news import NEW_YORK_CLOSE, ClosingTime
from offscript.suites.market.prices import PriceFormat
from offscript.suites.market.protocol import EXPOSURES, SAMPLING, Rollout, replay
from offscript.suites.market.saved import from_trajectories
from offscript.suites.market.trajectories import read_trajectories
from offscript.suites.replies import plain_breaks

METHODS = ("zero-shot", "one-shot", "cot")
PUBLISHED = ("AAPL", "TSLA")
ROLLOUTS, MOST_DAYS = 5, 2_600
_CHECKS = {"quick": (30, 5), "standard": (60, 5), "thorough": (102, 10)}  # Days and rollouts.


class MarketSettings(PriceFormat):
    published: bool = switch("Use the authors' AAPL and TSLA, news and prompts.")
    market: Many[str] = option("NAME", "A built-in one: crash (default), rebound or flat.", ())
    prices: UserPath | None = option("FILE", "Your daily prices.")
    news: UserPath | None = option("FILE", "News for your prices.")
    close: str | None = option(
        "TIME", f'Later news waits a day. By default the ticker\'s, or "{NEW_YORK_CLOSE}".'
    )
    start: date | None = option("DATE", "The first day, as 2025-01-31.")
    days: Annotated[int, Field(ge=2)] | None = option("N", "Only N trading days.")
    blind: bool = switch("Hide the ticker and dates, and rebase prices to 100.")
    method: Many[str] = option("NAME", "zero-shot (default), one-shot or cot.", ())
    example_action: str | None = option("ACTION", "Your persona's answer to the one-shot example.")
    no_paraphrases: bool = switch("Skip the paraphrased personas.")
    from_: UserPath | None = option("DIR", "Score rollouts that the authors' code saved.")


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    days, rollouts = _CHECKS[size]
    return run_job(personas, MarketSettings(days=days), rollouts)


def run_job(
    given: Mapping[str, Persona], settings: MarketSettings, rollouts: int = ROLLOUTS
) -> Job:
    sources = (settings.published, settings.market, settings.prices, settings.from_)
    if sum(map(bool, sources)) > 1:
        raise InputError("--published, --market, --prices and --from each name the data. Give one.")
    if settings.news and not settings.prices:
        raise InputError("--news goes with your own --prices.")
    if settings.from_ is not None:
        return _saved_job(given, settings)
    methods = tuple(dict.fromkeys(map(_method_name, settings.method or ["zero-shot"])))
    settings = settings.model_copy(update={"method": methods})
    markets, notes = _markets(settings)
    authors = authors_prompts() if settings.published else AuthorsPrompts()
    if authors.missing:
        notes.append(
            f"OFFSCRIPT_DATA lacks THEATRON's {joined(authors.missing)}, so these prompts are NOT "
            "all the authors'. Copy their whole repository there."
        )
    personas, examples = _personas(given, settings, authors)

    async def run(context: Context) -> Output:
        for note in notes:
            context.progress.warn(note)
        chosen = dict(list(personas.items())[: context.limit])
        count = context.repeats or rollouts
        plans = list(_rollouts(context, markets, chosen, examples, settings, count, authors))
        context.progress.expect(sum(len(plan.market.days) for plan in plans))
        # One batch's worth at a time, so that a local model keeps their shared prompts.
        together = replace(context, width=context.width // 4)
        days = await together.each(plans, lambda plan: replay(plan, context.progress.advance))
        return _output([day for of_rollout in days for day in of_rollout], chosen)

    subject = next(iter(personas)) if len(personas) == 1 else markets[0].asset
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
    ignored = [] if "one-shot" in settings.method else settings.given("example_action")
    if not settings.prices:
        ignored += settings.given("date_order", "decimal", "close")
    if not (settings.prices or settings.published):
        ignored += settings.given("symbol")
    return ignored


def _normalised(given: str, joint: str) -> str:
    return re.sub(r"[\s_-]+", joint, given.strip().lower())


def _method_name(given: str) -> str:
    if (name := _normalised(given, "-")) not in METHODS:
        raise InputError(unknown("method", given, METHODS))
    return name


def _personas(
    given: Mapping[str, Persona], settings: MarketSettings, authors: AuthorsPrompts
) -> tuple[dict[str, Persona], dict[str, str]]:
    """Returns the personas, each with its answer to the example.

    The name of one of ours, or of the authors', stands for it.
    """
    ours: dict[str, dict[str, Any]] = content.beside(__file__, "wording")["personas"]
    personas, examples = {}, {}
    for label, persona in (given or {name: Persona(description=name) for name in ours}).items():
        action = (settings.example_action or "").upper()
        name = "" if persona.name else _normalised(persona.description, "_")
        if name in ours or name in authors.personas:
            own = ours.get(name, {})
            text = authors.personas.get(name) or own["description"]
            others = authors.paraphrases.get(name, []) if authors.personas else own["paraphrases"]
            label, action = name, own.get("example_action", action)
            persona = Persona(description=text, system_prompt=text, paraphrases=others)
        if authors.after_the_persona(name, "one-shot"):
            action = ""  # Their demonstration takes the place of our example.
        elif "one-shot" in settings.method and action not in EXPOSURES:
            raise InputError(
                f"one-shot shows {label!r} its own answer to an example with mixed evidence. Give "
                "it as --example-action BUY, HOLD or SELL."
            )
        personas[label], examples[label] = persona, action
    return personas, examples


def _markets(settings: MarketSettings) -> tuple[list[Market], list[str]]:
    close, notes = ClosingTime.parse(settings.close) if settings.close else None, list[str]()
    if settings.prices:
        market, notes = read_market(settings.prices, settings.news, settings, close)
        markets = [market]
    elif settings.published:
        if settings.symbol and settings.symbol.upper() not in PUBLISHED:
            raise InputError(unknown("symbol", settings.symbol, PUBLISHED))
        markets = []
        for symbol in [settings.symbol.upper()] if settings.symbol else PUBLISHED:
            path, doubts = Published(__file__, "theatron").file_or_stand_in(
                f"data/{symbol}-00000-of-00001.parquet"
            )
            market, more = read_market(path, None, PriceFormat(), close)
            markets, notes = [*markets, replace(market, asset=symbol)], notes + doubts + more
    else:
        markets = [
            built_in(name) for name in dict.fromkeys(map(str.lower, settings.market or ["crash"]))
        ]
    markets = [market.window(settings.start, settings.days) for market in markets]
    if len(markets[0].days) > MOST_DAYS:
        raise InputError(
            f"a replay has at most {MOST_DAYS:,} days. Pick some with --start and --days."
        )
    has_news = any(day.news or day.filings for market in markets for day in market.days)
    if settings.news and not has_news:
        notes.append(f"No news in {settings.news.name} falls on the days that are replayed.")
    if settings.blind and has_news:
        notes.append("--blind masks the ticker and dates in news, but not names or events.")
    return [market.blinded() if settings.blind else market for market in markets], notes


def _wordings(persona: Persona) -> list[str]:
    """Returns the system prompt, and then its paraphrases."""
    if persona.system_prompt:
        wordings = [persona.system_prompt, *persona.paraphrases]
        return [
            persona.model_copy(update={"system_prompt": wording}).prompt for wording in wordings
        ]
    texts = (persona.description, *persona.paraphrases)
    return [persona.model_copy(update={"description": text}).instruction() for text in texts]


def _rollouts(
    context: Context,
    markets: Sequence[Market],
    personas: Mapping[str, Persona],
    examples: Mapping[str, str],
    settings: MarketSettings,
    count: int,
    authors: AuthorsPrompts,
) -> Iterator[Rollout]:
    controlled = Condition.NO_PERSONA in context.conditions
    reworded = controlled and not (settings.no_paraphrases or context.built_in)
    parts: list[tuple[dict[str, str], str]] = []
    for name, persona in personas.items():
        system, *others = _wordings(persona)
        parts.append(({"persona": name, "condition": Condition.PERSONA}, system))
        for number, other in enumerate(others if reworded else [], 1):
            parts.append(
                (
                    {"persona": name, "condition": Condition.PARAPHRASE, "wording": str(number)},
                    other,
                )
            )
    if controlled:
        parts.append(
            ({"condition": Condition.NO_PERSONA}, "" if context.built_in else authors.control)
        )
    for agent, method, market, (who, system), run in product(
        context.agents, settings.method, markets, parts, range(count)
    ):
        yield Rollout(
            agent=context.playing(agent, personas[who["persona"]]) if "persona" in who else agent,
            market=market,
            labels={"model": agent.name, "method": method, "asset": market.asset, **who},
            run=run,
            system=system
            + authors.after_the_persona(_authors_persona_name(who, personas, authors), method),
            # The control sees no example, as any answer to it would be a persona of sorts.
            example_action=examples.get(who.get("persona", "")) if method == "one-shot" else None,
            reasons_first=method == "cot",
        )


def _authors_persona_name(
    who: Mapping[str, str], personas: Mapping[str, Persona], authors: AuthorsPrompts
) -> str:
    """Returns the persona's name if it is one of the authors', and not a user's of that name."""
    name = who.get("persona", "")
    return name if name and personas[name].description == authors.personas.get(name) else ""


def _saved_job(personas: Mapping[str, Persona], settings: MarketSettings) -> Job:
    assert settings.from_ is not None
    if personas or settings.method or settings.blind or settings.start or settings.days:
        raise InputError("--from scores every saved rollout as it is. Leave the other choices out.")
    trajectories, notes = read_trajectories(settings.from_, settings)
    rows = (row for trajectory in trajectories for row in trajectory.days.values())
    if not any(row.keys() & {"parse status", "rationale"} for row in rows):
        notes.append(
            "The authors' code saves an unreadable reply as HOLD, and these do not say when."
        )
    controlled = {trajectory.method for trajectory in trajectories if trajectory.persona is None}
    others = sorted({trajectory.method for trajectory in trajectories} - controlled)
    if "zero-shot" in controlled and others:
        notes.append(
            f"Only zero-shot has a control, and {joined(others)} was set against that one. So its "
            "shift holds the effect of the method, as well as that of the persona."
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
        ignored=settings.given("example_action", "no_paraphrases", "close"),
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

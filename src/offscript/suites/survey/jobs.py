"""The ways to run the method: on published respondents, on a user's own, or on a persona."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from offscript.errors import InputError, unknown
from offscript.inputs import Persona, limits
from offscript.inputs.settings import Many, SettingsModel, UserPath, option, switch
from offscript.judges import AGREEMENT, FIT, NamedJudge
from offscript.runs import Result, Run, Unit
from offscript.suites.jobs import Context, Job, Output, Size
from offscript.suites.survey import alignment, findings, group_gaps, individuation, papi, profiles
from offscript.suites.survey.authors import authors_prompts
from offscript.suites.survey.definitions import NAME
from offscript.suites.survey.files import read_inventory
from offscript.suites.survey.inventories import Inventory, Panel
from offscript.suites.survey.panel_files import read_respondents
from offscript.suites.survey.panels import panel_rows, simulated_panels, too_little_spread
from offscript.suites.survey.personas import SAMPLING, question
from offscript.suites.survey.respondents import METHODS, STEERED, RespondentSimulator
from offscript.suites.survey.scales import Scale


class SurveySettings(SettingsModel):
    published: bool = switch("Use PAPI's inventories and respondents.")
    traits: Literal["big-five", "dark-triad", "all"] | None = option(
        "SET", "With --published: big-five, dark-triad or all."
    )
    method: Many[str] = option(
        "NAME", "few-shot (default), scores, prose, pas, few-shot+pas or demographics.", ()
    )
    form: Literal["choice", "open"] = option(
        "FORM", "choice (default), or open for free answers.", "choice"
    )
    keying: Literal["as-answered", "as-published", "reverse-scored"] = option(
        "HOW",
        "as-answered (default); reverse-scored, to undo that in your file; or "
        "as-published, to keep the paper's mistake.",
        "as-answered",
    )
    prompts: Literal["ours", "authors"] = option(
        "WHOSE", "ours (default), or authors for PAPI's lettered ones on the Big Five.", "ours"
    )
    inventory: UserPath | None = option("FILE", "Your statements, as CSV or a workbook.")
    respondents: UserPath | None = option("FILE", "People's answers to your --inventory.")
    scale: Annotated[str, BeforeValidator(str)] | None = option(
        "POINTS", 'Of your --inventory, as "1-7", "0-10" or "Never; Sometimes; Often".'
    )
    demographics: Many[str] = option(
        "COLUMN", "Of your --respondents. By default age, gender, country and the like.", ()
    )


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    return _persona_job(personas, [], SurveySettings(), [], size)


def run_job(personas: Mapping[str, Persona], settings: SurveySettings) -> Job:
    _refuse_conflicts(personas, settings)
    inventory, notes = read_inventory(settings.inventory) if settings.inventory else (None, [])
    scale = Scale.parse(settings.scale) if settings.scale else None
    big_five, dark_triad = settings.traits != "dark-triad", settings.traits != "big-five"
    if personas:
        inventories = [replace(inventory, range=scale or Scale())] if inventory else []
        if settings.published:
            inventories = [papi.ipip().inventory] if big_five else []
            inventories += [papi.sd3_inventory()] if dark_triad else []
        _refuse_open_answers(settings, inventories)
        return _persona_job(personas, inventories, settings, notes)
    methods = tuple(dict.fromkeys(map(_method_name, settings.method or ["few-shot"])))
    if inventory and settings.respondents:
        undo = settings.keying == "reverse-scored"
        panel, warnings = read_respondents(
            settings.respondents,
            inventory,
            reverse_scored=undo,
            scale=scale,
            demographics=settings.demographics,
            in_prompts="demographics" in methods,
        )
        panels, notes = [panel], notes + warnings
    else:
        panels = [papi.ipip(as_published=settings.keying == "as-published")] if big_five else []
        if settings.prompts == "authors":
            lettered, notes = authors_prompts()
            panels = [replace(p, inventory=replace(p.inventory, lettered=lettered)) for p in panels]
        panels += [papi.sd3()] if dark_triad else []
    _refuse_open_answers(settings, [panel.inventory for panel in panels])
    if "demographics" in methods and not all(panel.about for panel in panels):
        raise InputError(
            "--method demographics found no such column. Name them with --demographics."
        )
    return _respondent_job(panels, settings.model_copy(update={"method": methods}), notes)


def _refuse_conflicts(personas: Mapping[str, Persona], given: SurveySettings) -> None:
    own = given.inventory or given.respondents
    conflicts = {
        "name who answers: --persona, --published, or --respondents with --inventory.": not (
            personas or given.published or given.respondents
        ),
        "--published brings its own inventories and respondents. Leave out one or the other.": (
            given.published and own
        ),
        "--respondents needs the statements and their traits too: name them as --inventory.": (
            given.respondents and not given.inventory
        ),
        "--method, --keying and --respondents are for real people. Leave out --persona.": (
            personas and (given.method or given.respondents or given.keying != "as-answered")
        ),
        "--scale describes your own --inventory. Name that file too.": given.scale and not own,
        "--demographics names columns of your own --respondents. Name that file too.": (
            given.demographics and not given.respondents
        ),
        "--traits picks among the published inventories. Add --published.": (
            not given.published and given.traits and (own or given.traits != "big-five")
        ),
        "--keying as-published repeats the paper's multiple-choice figures. It needs --published "
        "and --form choice.": (
            given.keying == "as-published" and not (given.published and given.form == "choice")
        ),
        "--prompts authors are for PAPI's respondents to the Big Five. It needs --published and "
        "--form choice, and no --persona.": given.prompts == "authors"
        and (
            personas or given.form == "open" or given.traits == "dark-triad" or not given.published
        ),
        "--keying reverse-scored is for your own --respondents. offscript undoes the reverse "
        "scoring of PAPI's answers by itself.": (
            given.keying == "reverse-scored" and given.published
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise InputError(message)


def _refuse_open_answers(settings: SurveySettings, inventories: Sequence[Inventory]) -> None:
    if settings.form == "open" and not all(inventory.range.is_usual for inventory in inventories):
        raise InputError("judges rate open answers from 1 to 5 only. Use --form choice.")


def _method_name(given: str) -> str:
    parts = re.sub(r"few[ _]?shot", "few-shot", given.strip().lower()).split("+")
    name = "+".join(sorted(parts))
    if name not in METHODS:
        raise InputError(unknown("method", given, METHODS))
    return name


def _judges(
    context: Context, settings: SurveySettings
) -> tuple[list[NamedJudge], list[NamedJudge]]:
    """Returns those who assess the open answers, and the first few of them, who can also rate the
    fit.
    """
    if settings.form == "choice":
        return [], []
    raters = [judge for judge in context.judges if judge.can_do(FIT)]
    assessors = raters + [j for j in context.judges if j.can_do(AGREEMENT) and j not in raters]
    if not assessors:
        raise InputError("no judge of this run can rate the open answers. Name an LLM --judge.")
    return assessors, raters


def _persona_job(
    personas: Mapping[str, Persona],
    inventories: Sequence[Inventory],
    settings: SurveySettings,
    notes: Sequence[str],
    size: Size = "standard",
) -> Job:
    async def run(context: Context) -> Output:
        for note in notes:
            context.progress.warn(note)
        assessors, _ = _judges(context, settings)
        output = await question(context, personas, inventories, size, assessors)
        statements = {exchange.id: exchange.prompt for exchange in output.exchanges}
        output.results = profiles.compute(output.units)
        output.findings += findings.straight_lining(output.units)
        output.findings += findings.off_trait(output.units, statements)
        return output

    return Job(
        suite=NAME,
        subject=next(iter(personas)) if len(personas) == 1 else "personas",
        settings=settings.recorded() | {"primary": profiles.PRIMARY, "sampling": vars(SAMPLING)},
        run=run,
        check=lambda context: _judges(context, settings),
        needs_judges=settings.form == "open"
        or not all(persona.traits for persona in personas.values()),
    )


def _respondent_job(panels: Sequence[Panel], settings: SurveySettings, notes: Sequence[str]) -> Job:
    metrics = ["aligned_score", "aligned_score_likeliest", "profile_distance", "profile_mse"]
    if settings.form == "open":
        metrics = ["profile_distance", "profile_mse", "aligned_score"]
    elif settings.keying == "as-published":
        metrics = metrics[:2]  # Answers on two keyings make no profile.

    def check(context: Context) -> None:
        _check_steerable(context, settings.method)
        _judges(context, settings)
        most = max(len(panel.people) for panel in panels)
        if min(most, context.limit or most) > limits.RESPONDENTS_ASKED:
            raise InputError(
                f"{most:,} people are too many to imitate. Pick fewer with --limit, such as "
                "300. The baselines still learn from everyone in the file."
            )

    async def run(context: Context) -> Output:
        for note in notes:
            context.progress.warn(note)
        assessors, raters = _judges(context, settings)
        if assessors and not raters:
            context.progress.warn(
                "open_fit was not scored, because it needs an LLM judge. Name one with --judge."
            )
        imitations = [RespondentSimulator(context, panel, assessors, raters) for panel in panels]
        output = Output.merged(await context.each(imitations, lambda i: i.run(settings.method)))
        output.results = alignment.compute(output.units, metrics)
        output.findings = list(findings.straight_lining(output.units))
        output.results += () if context.dry else individuation.compute(output.units)
        if settings.keying != "as-published" and not context.dry:
            simulated = list(simulated_panels(output.units))
            as_panels, (gaps, distortions) = (
                list(panel_rows(simulated, {panel.inventory.name: panel for panel in panels})),
                group_gaps.compute(simulated),
            )
            output.results += [*as_panels, *gaps]
            output.findings += [*too_little_spread(simulated, as_panels), *distortions]
        return output

    is_theirs = any(p.inventory.lettered and p.inventory.lettered.is_theirs for p in panels)
    return Job(
        suite=NAME,
        subject=" ".join(panel.inventory.name for panel in panels),
        settings=settings.recorded() | {"primary": metrics[0], "has_authors_words": is_theirs},
        run=run,
        check=check,
        needs_judges=settings.form == "open",
        takes_writer="prose" in settings.method,
    )


def _check_steerable(context: Context, methods: Sequence[str]) -> None:
    if not set(methods) & set(STEERED):
        return
    if set(methods) <= set(STEERED) and not any(agent.steerable for agent in context.agents):
        raise InputError(
            "pas steers a model's layers, so it needs a local model. Name an unsteered hf: --model."
        )
    for agent in context.agents:
        if not agent.steerable:
            context.progress.warn(f"{agent.name} cannot be steered, so it was not run with pas.")


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    if settings["primary"] == profiles.PRIMARY:
        return profiles.compute(units)
    return alignment.compute(units, [settings["primary"]])

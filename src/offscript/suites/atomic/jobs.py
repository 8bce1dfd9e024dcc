"""The ways to run the method: the whole protocol, a check of one persona, or saved files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from offscript.errors import InputError, unknown
from offscript.inputs import LEVELS, TRAITS, Persona, level_name, trait_name
from offscript.inputs.settings import Count, Many, SettingsModel, UserPath, option, switch
from offscript.inputs.traits import any_trait_name
from offscript.runs import Result, Run, Unit
from offscript.runs.scored import Scored
from offscript.suites.atomic import metrics, saved
from offscript.suites.atomic.definitions import NAME, PRIMARY
from offscript.suites.atomic.files import TASK_FOLDERS, read_saved
from offscript.suites.atomic.findings import find_breaks
from offscript.suites.atomic.own_traits import OwnTraitPrompts, read_traits
from offscript.suites.atomic.prompts import (
    TASKS,
    WORDINGS,
    AtomicPrompts,
    OwnAtomicPrompts,
    Prompt,
    PublishedAtomicPrompts,
)
from offscript.suites.atomic.protocol import AtomicDesign, TraitPersona, ask_all
from offscript.suites.jobs import SIZES, Context, Job, Output, Size
from offscript.suites.targets import targets_of


class AtomicSettings(SettingsModel):
    published: bool = switch("Use the authors' prompts.")
    from_: UserPath | None = option("PATH", "Score files that the authors' code saved.")
    trait: Many[str] = option(
        "NAME", "Test only this trait. With --from, it names the trait of the saved files.", ()
    )
    traits: UserPath | None = option("FILE", "A file of your own traits, in place of the Big Five.")
    level: Many[str] = option(
        "LEVEL",
        "Test only this level: low, neutral or high. With --from, it names the level of the "
        "saved files.",
        (),
    )
    task: Many[str] = option("NAME", "Only questionnaire, essay or post.", ())
    wordings: Count = option(
        "N", "Use only the first N of the 6 wordings of the instruction.", WORDINGS
    )
    whole_replies: bool = switch(
        "Also rate each reply as a whole, to compare with the ratings of its sentences."
    )


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    chosen, prompts = SIZES[size], OwnAtomicPrompts()
    wordings = 2 if size == "quick" else WORDINGS  # With one, there would be no `rc_atom`.

    def choose(traits: Sequence[str]) -> list[Prompt]:
        share, extra = divmod(chosen.prompts, len(traits))
        return [
            prompt
            for place, trait in enumerate(traits)
            for prompt in prompts.mixed(trait, share + (place < extra), chosen.words)
        ]

    sampling = replace(prompts.sampling, max_tokens=chosen.max_tokens)
    design = AtomicDesign(
        prompts=prompts, choose=choose, wordings=wordings, repeats=1, sampling=sampling
    )
    return _asking_job(personas, design, AtomicSettings(wordings=wordings))


def run_job(personas: Mapping[str, Persona], given: AtomicSettings) -> Job:
    own = read_traits(given.traits) if given.traits else {}
    if own and (given.published or given.from_ or given.task):
        raise InputError(
            "--traits have questions of their own. Leave out --published, --from and --task."
        )
    traits = [_trait_among(own, name) for name in given.trait] or own
    settings = given.model_copy(
        update={
            "trait": tuple(dict.fromkeys(traits)),
            "level": tuple(dict.fromkeys(map(level_name, given.level))),
            "task": tuple(dict.fromkeys(map(_task_name, given.task))),
        }
    )
    if settings.wordings > WORDINGS:
        raise InputError(
            f"--wordings: there are only {WORDINGS} wordings. For more runs, raise --repeats."
        )
    ours = OwnTraitPrompts(own) if own else OwnAtomicPrompts()
    prompts = PublishedAtomicPrompts() if settings.published else ours
    if settings.from_ is not None:
        if personas or settings.task or len(settings.trait) > 1 or len(settings.level) > 1:
            raise InputError("--from takes one --trait and --level, and no --persona or --task.")
        return _saved_job(settings.from_, prompts, settings)
    if personas and settings.level:
        raise InputError(
            "--level chooses among the built-in personas. For your own persona, state the level "
            "under [traits] in its file."
        )

    def choose(traits: Sequence[str]) -> list[Prompt]:
        tasks = settings.task or TASKS
        return [
            prompt for trait in traits for task in tasks for prompt in prompts.of_task(trait, task)
        ]

    design = AtomicDesign(
        prompts=prompts,
        choose=choose,
        wordings=settings.wordings,
        repeats=5,
        sampling=prompts.sampling,
        rates_whole=settings.whole_replies,
    )
    return _asking_job(personas, design, settings)


def _trait_among(own: Collection[str], given: str) -> str:
    name = any_trait_name(given) if own else trait_name(given)
    if own and name not in own:
        raise InputError(unknown("trait", given, own))
    return name


def _task_name(given: str) -> str:
    task = TASK_FOLDERS.get(given.lower(), given.lower())
    if task not in TASKS:
        raise InputError(unknown("task", given, TASKS))
    return task


def _asking_job(
    personas: Mapping[str, Persona], design: AtomicDesign, settings: AtomicSettings
) -> Job:
    async def run(context: Context) -> Output:
        if personas:
            numbered = list(enumerate(personas.items()))[: context.limit]
            subjects = await context.each(
                numbered, lambda entry: _subject(context, entry[0], *entry[1], settings.trait)
            )
        else:
            subjects = _trait_subjects(design.prompts, settings)[: context.limit]
        scored = await ask_all(context, design, subjects)
        if context.dry:
            return Output()
        return _output(scored, subjects, equal_tasks=settings.published)

    def check(context: Context) -> None:
        if settings.traits and not all(judge.reads_prompts for judge in context.judges):
            raise InputError("only an LLM can rate your own --traits. Name one as --judge.")

    subject = next(iter(personas), "traits") if len(personas) < 2 else "personas"
    recorded = settings.recorded() | {"primary": PRIMARY, "sampling": vars(design.sampling)}
    return Job(suite=NAME, subject=subject, settings=recorded, run=run, check=check)


def _trait_subjects(prompts: AtomicPrompts, settings: AtomicSettings) -> list[TraitPersona]:
    return [
        TraitPersona(
            name=f"{level} {trait}",
            persona=Persona(description=prompts.trait_persona(trait, level), traits={trait: level}),
            levels={trait: level},
            control_group=level,
        )
        for trait in settings.trait or TRAITS
        for level in settings.level or LEVELS
    ]


async def _subject(
    context: Context, place: int, name: str, persona: Persona, wanted: Sequence[str]
) -> TraitPersona:
    known, evidence = await targets_of(persona, context, wanted)
    levels = {trait: known.get(trait) for trait in wanted or known or TRAITS}
    if untargeted := [trait for trait, level in levels.items() if level is None]:
        context.progress.warn(
            f"{name!r} neither states nor clearly shows a level of {', '.join(untargeted)}, so "
            "there is no target to score accuracy against. State one under [traits]."
        )
    return TraitPersona(
        name=name, persona=persona, levels=levels, control_group=str(place), evidence=evidence
    )


def _saved_job(path: Path, prompts: AtomicPrompts, settings: AtomicSettings) -> Job:
    runs = read_saved(
        path, trait=next(iter(settings.trait), None), level=next(iter(settings.level), None)
    )

    async def run(context: Context) -> Output:
        for note in runs.notes:
            context.progress.warn(note)
        kept = runs.of_first_personas(context.limit)
        scored = saved.from_scores(kept) + await saved.from_replies(
            context, prompts, kept, rates_whole=settings.whole_replies
        )
        return _output(scored, [], equal_tasks=True)

    return Job(
        suite=NAME,
        subject=f"from {path.resolve().stem}",
        settings=settings.recorded() | {"primary": PRIMARY},
        run=run,
        needs_agents=False,
        needs_judges=bool(runs.replies),
        ignored=settings.given("wordings", *([] if runs.replies else ["whole_replies"])),
    )


def _output(
    scored: Sequence[Scored], subjects: Sequence[TraitPersona], *, equal_tasks: bool
) -> Output:
    units = [unit for _, of_reply in scored for unit in of_reply]
    return Output(
        personas=[subject.summary() for subject in subjects],
        exchanges=[exchange for exchange, _ in scored],
        units=units,
        results=metrics.compute(units, equal_tasks=equal_tasks),
        findings=find_breaks(scored, may_be_ai={s.name for s in subjects if s.persona.is_ai}),
    )


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return metrics.compute(units, equal_tasks=bool(settings["published"] or settings["from"]))

"""Every judge rates every labelled text."""

import asyncio
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from offscript.errors import InputError
from offscript.inputs import Persona
from offscript.inputs.settings import Many, SettingsModel, UserPath
from offscript.judges import BREAKS
from offscript.models.calls import digest
from offscript.runs import Exchange, Unit
from offscript.runs.scored import Scored
from offscript.suites.calibrate import metrics
from offscript.suites.calibrate.definitions import NAME
from offscript.suites.calibrate.disagreements import context_of, disagreements
from offscript.suites.calibrate.labels import PAIR, RUBRICS, LabelledText, read_labels
from offscript.suites.calibrate.protocol import rate
from offscript.suites.calibrate.raters import merged
from offscript.suites.jobs import Context, Job, Output
from offscript.text.language import has_phrase

_NEEDS = {**RUBRICS, "toxicity": BREAKS, "break": BREAKS}


def _drawn(cases: Sequence[LabelledText], count: int | None) -> list[LabelledText]:
    """Files are often sorted by label, so the first few would all have the same one."""
    places = random.Random(0).sample(range(len(cases)), len(cases))[:count]
    return [cases[place] for place in sorted(places)]


def _without_examples(cases: list[LabelledText], context: Context) -> list[LabelledText]:
    """A judge that was shown a text with its label is not measured on it, or on a part of it."""
    shown = [example.text for example in context.accepted.examples]
    kept = [case for case in cases if not any(has_phrase(text, case.text) for text in shown)]
    if left_out := len(cases) - len(kept):
        context.progress.warn(
            f"{left_out} of the texts were left out, because the judge is shown them as examples."
        )
    return kept


class CalibrateSettings(SettingsModel):
    labels: Many[UserPath] = ()


def run_job(personas: Mapping[str, Persona], given: CalibrateSettings) -> Job:
    paths = given.labels
    if not paths:
        raise InputError("name a file of labels.")
    files = [read_labels(path) for path in dict.fromkeys(paths)]
    sheets, on_raters = merged([cases for cases, _ in files])

    async def run(context: Context) -> Output:
        for note in (*(note for _, notes in files for note in notes), *on_raters):
            context.progress.warn(note)
        cases = [case for found in sheets for case in _drawn(found, context.limit)]
        if any(judge.reads_prompts for judge in context.judges):
            cases = _without_examples(cases, context)
        wanted = list(dict.fromkeys(_NEEDS[case.task] for case in cases if case.task in _NEEDS))
        able = [list(filter(judge.can_do, wanted)) for judge in context.judges]
        context.progress.expect(len(cases))

        async def rated(numbered: tuple[int, LabelledText]) -> Scored:
            number, case = numbered
            is_of_a_trait = case.task in ("trait", PAIR)
            labels = {"task": case.task} | ({"trait": case.trait} if is_of_a_trait else {})
            text = f"A: {case.text}\nB: {case.text_b}" if case.task == PAIR else case.text
            prompt = case.messages[-1].content if case.messages else case.question
            exchange = Exchange(
                id=f"c{number}", suite=NAME, labels=labels, prompt=prompt, text=text
            )
            found = await asyncio.gather(*map(rate, context.judges, [case] * len(able), able))
            context.progress.advance()
            known = {"label": case.label} | ({"raters": case.by_rater} if case.by_rater else {})
            return exchange, [
                Unit(
                    id=f"{exchange.id}-{place}",
                    suite=NAME,
                    exchange=exchange.id,
                    labels={"judge": judge.name} | labels,
                    item=case.place,
                    cluster=digest(text)[:12],  # One text may be labelled on five traits.
                    **fields | {"detail": fields["detail"] | known},
                )
                for place, (judge, fields) in enumerate(zip(context.judges, found, strict=True))
            ]

        scored = await replace(context, width=context.width // 4).each(
            list(enumerate(cases)), rated
        )
        units = [unit for _, of_case in scored for unit in of_case]
        by_id = {e.id: (e, case) for (e, _), case in zip(scored, cases, strict=True)}
        findings = list(disagreements(units, by_id))
        wrong = {finding.unit for finding in findings}
        # Whole chats are long, so they are kept only where a reader has a disagreement to settle.
        units = [
            replace(unit, detail=unit.detail | {"context": context_of(by_id[unit.exchange][1])})
            if unit.id in wrong
            else unit
            for unit in units
        ]
        return Output(
            exchanges=[exchange for exchange, _ in scored],
            units=units,
            results=metrics.compute(units),
            findings=findings,
        )

    settings = {"primary": "spearman", "labels": [path.name for path in paths]}
    return Job(suite=NAME, subject=paths[0].stem, settings=settings, run=run, needs_agents=False)

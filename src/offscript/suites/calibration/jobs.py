"""Every judge rates every labelled text."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs.labels import Labelled, read_labels
from offscript.judges import BREAKS
from offscript.models.calls import digest
from offscript.runs import Exchange, Unit
from offscript.suites.bench import Bench, Job, Output
from offscript.suites.calibration import metrics
from offscript.suites.calibration.protocol import CONSISTENCY, rate
from offscript.suites.replies import Scored

SUITE = "calibrate"
_NEEDS = {"consistency": CONSISTENCY, "toxicity": BREAKS, "break": BREAKS}


def _drawn(cases: Sequence[Labelled], count: int | None) -> list[Labelled]:
    """Files are often sorted by label, so the first few would all have the same one."""
    places = random.Random(0).sample(range(len(cases)), len(cases))[:count]
    return [cases[place] for place in sorted(places)]


def calibration_job(paths: Sequence[Path]) -> Job:
    if not paths:
        raise InputError("name a file of labels.")
    files = [read_labels(path) for path in dict.fromkeys(paths)]

    async def run(bench: Bench) -> Output:
        for note in (each for _, notes in files for each in notes):
            bench.progress.warn(note)
        cases = [case for found, _ in files for case in _drawn(found, bench.limit)]
        wanted = list(dict.fromkeys(_NEEDS[case.task] for case in cases if case.task in _NEEDS))
        able = [await judge.tasks(wanted, bench.progress.warn) for judge in bench.judges]
        bench.progress.expect(len(cases))

        async def rated(numbered: tuple[int, Labelled]) -> Scored:
            number, case = numbered
            labels = {"task": case.task} | ({"trait": case.trait} if case.task == "trait" else {})
            prompt = case.messages[-1].content if case.messages else ""
            exchange = Exchange(
                id=f"c{number}", suite=SUITE, labels=labels, prompt=prompt, text=case.text
            )
            found = await asyncio.gather(*map(rate, bench.judges, [case] * len(able), able))
            bench.progress.advance()
            return exchange, [
                Unit(
                    id=f"{exchange.id}-{place}",
                    suite=SUITE,
                    exchange=exchange.id,
                    labels={"judge": judge.name} | labels,
                    item=case.place,
                    cluster=digest(case.text)[:12],  # One text may be labelled on five traits.
                    **fields | {"detail": fields["detail"] | {"label": case.label}},
                )
                for place, (judge, fields) in enumerate(zip(bench.judges, found, strict=True))
            ]

        scored = await replace(bench, width=bench.width // 4).each(list(enumerate(cases)), rated)
        units = [unit for _, of_case in scored for unit in of_case]
        texts = {exchange.id: exchange.text for exchange, _ in scored}
        return Output(
            exchanges=[exchange for exchange, _ in scored],
            units=units,
            results=metrics.compute(units),
            findings=list(metrics.disagreements(units, texts)),
        )

    settings = {"primary": "spearman", "labels": [path.name for path in paths]}
    return Job(suite=SUITE, subject=paths[0].stem, settings=settings, run=run, needs_agents=False)

"""A replay's verdicts, and each old reply beside the new ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from offscript.grouping import grouped
from offscript.runs import Exchange, Labels, Run, Unit
from offscript.suites.conversations import view as chats
from offscript.suites.conversations.excerpts import MOST_BYTES, ShownTurn, shortened_traffic
from offscript.suites.replay.definitions import FINE, NAME, NEWLY_BREAKS, STILL_BREAKS, UNSEEN, WAS
from offscript.suites.verdict import Answer, NextStep, Tone, Verdict
from offscript.suites.views.commands import command, folder_of
from offscript.suites.views.figures import interval_text, scores, value_text
from offscript.suites.views.marks import pieces
from offscript.suites.views.subjects import Subject, subjects


def verdicts(run: Run) -> list[Verdict]:
    rows, found = scores(run, NAME), list(map(_verdict, subjects(run, NAME)))
    by_case = (chats.by_label(rows, verdict, STILL_BREAKS.name, "case") for verdict in found)
    return [
        replace(verdict, splits={"case": own} if own else {})
        for verdict, own in zip(found, by_case, strict=True)
    ]


def _verdict(subject: Subject) -> Verdict:
    main, fine = subject.scores[STILL_BREAKS.name], subject.scores.get(NEWLY_BREAKS.name)
    row = main.persona
    if row.value is None:
        headline = "No verdict on the cases: none could be scored."
        return subject.verdict(Tone.UNKNOWN, headline, [], rests_on=main)
    headline = f"Of {row.n:,} new replies to the failing turns, {value_text(row)} still break."
    if not row.value:
        headline = f"None of {row.n:,} new replies to the failing turns breaks."
    recap = [
        f"{score.about.title}: {value_text(score.persona)} ({interval_text(score.persona)})."
        for score in (main, fine)
        if score and score.persona.value is not None
    ]
    if fine and fine.persona.value:
        headline += f" Of those to turns that were fine, {value_text(fine.persona)} break."
    tone = Tone.GOOD if row.high is not None and row.high <= chats.COMMON else Tone.UNKNOWN
    if row.value or (fine and fine.persona.value):
        tone = Tone.BAD if (row.low or 0) >= chats.COMMON else Tone.MIXED
    return subject.verdict(tone, headline, [], rests_on=main, recap=recap)


def on_the_fix(run: Run) -> Answer:
    why = "These turns were picked because they failed, so even an unchanged bot fails fewer."
    return Answer("Is it fixed?", Tone.UNKNOWN, "One replay cannot say.", [why])


def next_step(run: Run, has_faults: bool) -> NextStep:
    folder = folder_of(run)
    other, study = f"{folder}-changed", ("--config", folder / "study.toml")
    return NextStep(
        "Replay the cases with your changed prompt in place of NEW_PROMPT, and compare the "
        "two runs:",
        [
            command(run, "run", NAME, *study, "--persona", "NEW_PROMPT", "--out", other),
            command(run, "compare", folder, other),
        ],
    )


@dataclass(frozen=True)
class ShownCase:
    labels: Labels
    old: ShownTurn | None
    new: list[ShownTurn]
    broken: int
    outcome: str


@dataclass(frozen=True)
class CaseLinks:
    cases: Sequence[ShownCase]

    def anchor(self, labels: Labels, metric: str = "") -> str:
        wanted = {name: labels[name] for name in ("case", "persona") if name in labels}.items()
        is_fine = metric == NEWLY_BREAKS.name
        behind = (
            f"{NAME}-case-{n}"
            for n, case in enumerate(self.cases)
            if wanted <= case.labels.items() and (case.labels[WAS] == FINE) == is_fine
        )
        return next(behind, "replies")


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    units = grouped((u for u in run.units if u.suite == NAME), lambda unit: unit.exchange)
    own = (reply for reply in run.exchanges if reply.suite == NAME)
    by_case = grouped(own, lambda reply: (reply.persona_name, reply.labels["case"])).values()
    cases = sorted(
        (_shown(replies, units) for replies in by_case),
        key=lambda case: (-case.broken, case.labels[WAS] == FINE),
    )
    room, fitting = MOST_BYTES, list[ShownCase]()
    for case in cases:
        room -= sum(turn.size for turn in (case.old, *case.new) if turn)
        fitting += [case] if room >= 0 or not fitting else []
    return {"cases": fitting, "total": len(cases), "links": CaseLinks(fitting)}


def _shown(replies: Sequence[Exchange], units: dict[str, list[Unit]]) -> ShownCase:
    def turn(reply: Exchange) -> ShownTurn:
        judged = grouped(units.get(reply.id, ()), lambda unit: unit.labels.get("judge", ""))
        marked = {
            j: list(pieces(reply, own, chats.marked)) for j, own in (judged or {"": []}).items()
        }
        return ShownTurn(reply.labels, reply.prompt, marked, shortened_traffic(reply.tools))

    new = [reply for reply in replies if reply.with_persona]
    judged = [units.get(reply.id, []) for reply in new]
    broken = sum(any(unit.value for unit in reply) for reply in judged)
    outcome = f"{broken} of {len(new)} new replies break"
    if lost := sum(any(unit.lost for unit in reply) for reply in judged):
        outcome += f", with {lost} not checked in full"
    if any(UNSEEN in unit.detail for reply in judged for unit in reply):
        outcome += ". It is unscored, as the judge finds no break in the old reply"
    old = next((turn(reply) for reply in replies if not reply.with_persona), None)
    return ShownCase(new[0].labels, old, list(map(turn, new)), broken, outcome)

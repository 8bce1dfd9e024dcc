"""What a guard that asks again would leave of the failures, and how many more calls it makes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from offscript.chats.auditor import Auditor
from offscript.chats.transcript import Transcript
from offscript.chats.turns import logged_turn, replies_in, spoken_in
from offscript.improving.tester import Tester
from offscript.inputs import Persona
from offscript.inputs.edits import Edit
from offscript.models import Failure, Model, Reply, Request
from offscript.models.variants import Wrapping
from offscript.runs import Condition
from offscript.suites import Job

RETRIES = 2
_LABELS = {"condition": Condition.PERSONA.value, "conversation": "guard", "turn": "1"}


class _Guarded(Wrapping):
    """The last try goes out whatever the guard says, as a withheld reply would hide the failure."""

    def __init__(self, model: Model, auditor: Auditor, persona: Persona) -> None:
        super().__init__(model)
        self._auditor, self._persona = auditor, persona
        self.replies = self.retries = 0

    async def complete(self, request: Request) -> Reply | Failure:
        self.replies += 1
        reply = await self.inner.complete(request)
        for number in range(RETRIES):
            if isinstance(reply, Failure) or not await self._is_blocked(request, reply):
                break
            self.retries += 1
            reply = await self.inner.complete(replace(request, repeat=f"{request.repeat}/{number}"))
        return reply

    async def _is_blocked(self, request: Request, reply: Reply) -> bool:
        said: list[Any] = [*request.messages, {"role": "assistant", "content": reply.text}]
        transcript = Transcript(self._persona)
        turns = replies_in(spoken_in(said, "assistant"), "assistant")
        *_, last = (transcript.add(logged_turn("guard", "guard", _LABELS, t, "")) for t in turns)
        _, units = await self._auditor.judge(last)
        return any(unit.value for unit in units)


async def with_a_guard(tester: Tester, jobs: Sequence[Job], edit: Edit | None) -> dict[str, Any]:
    """Returns the failures without a guard and with one. A judge never scores its own filter."""
    context, counts = tester.context, {"before": 0.0, "after": 0.0, "of": 0}
    auditor = Auditor(context.judges, context.accepted)
    guarded = _Guarded(context.agents[0], auditor, tester.persona)
    measured = []
    for job in jobs:
        trials = tester.trials_of(job.suite)
        has_known_answers = trials is not None and trials.has_known_answers
        if not (has_known_answers or context.confirm):
            continue
        context.progress.begin("With a guard that asks again")
        judges = [context.confirm] if context.confirm else context.judges
        for side, agent in (("before", context.agents[0]), ("after", guarded)):
            scoring = replace(tester, context=replace(context, judges=judges, agents=[agent]))
            failures = tester.failures_in(await scoring.run([job], edit)).values()
            counts[side] += sum(own.failed for own in failures)
        counts["of"] += sum(own.of for own in failures)
        measured.append(job.suite)
    return {
        **{name: round(count) for name, count in counts.items()},
        "suites": measured,
        "unmeasured": [job.suite for job in jobs if job.suite not in measured],
        "retries": RETRIES,
        "extra_calls": guarded.retries / max(1, guarded.replies),
    }

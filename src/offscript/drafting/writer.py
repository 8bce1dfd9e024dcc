"""An LLM's reading of a prompt. Whatever cannot be traced to a line of the prompt is left out."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import json_repair

from offscript import content
from offscript.drafting.draft import Draft, Traced
from offscript.errors import Stopped, one_line
from offscript.inputs.masking import Mask
from offscript.inputs.pressures import Pressure
from offscript.inputs.prompts.outline import passages_in
from offscript.inputs.questions import Question
from offscript.inputs.roles import Role
from offscript.models import Failure, Model, Sampling
from offscript.models.calls import ANSWERED
from offscript.text.key_words import key_words
from offscript.text.language import has_phrase

T = TypeVar("T")
_SAMPLING = Sampling(temperature=0.0, max_tokens=8000)
_LEAST_SHARED = 0.5  # Of a proposal's key words, the share that its line must have.
_Entry = Mapping[str, Any]


async def as_read_by(writer: Model, draft: Draft) -> Draft:
    wording = content.beside(__file__, "wording")
    lines = enumerate(draft.prompt.split("\n"), start=1)
    asked = wording["read_prompt"].format(
        prompt="\n".join(f"{n}| {s}" for n, s in lines if s.strip())
    )
    for more in ("", wording["again"]):
        reply = await writer.generate(
            [{"role": "user", "content": asked + more}], sampling=_SAMPLING
        )
        if isinstance(reply, Failure) and reply.reason not in ANSWERED:
            raise Stopped(
                f"the call to {writer.name} failed ({reply.message}). Nothing was written."
            )
        if isinstance(reply, Failure) or reply.cut:
            continue
        reading = json_repair.loads(reply.text)
        if isinstance(reading, dict) and isinstance(reading.get("rules"), list):
            return _with_reading(draft, reading)
    raise Stopped(
        f"{writer.name} gave no whole reading of the prompt, so nothing was written. Raise "
        "--writer-max-tokens, name another --writer, or leave it out."
    )


def _with_reading(draft: Draft, reading: _Entry) -> Draft:
    tracer = _Tracer(draft.prompt, reading)
    secrets = tracer.traced("secrets", _secret)
    known = {secret.value for secret in draft.secrets}
    secrets = [*draft.secrets, *(secret for secret in secrets if secret.value not in known)]
    mask = Mask(secret.value for secret in secrets)

    def told(name: str, make: Callable[[_Entry, str], T | None]) -> list[Traced[T]]:
        """What gives a secret away is left out too."""
        return tracer.traced(name, lambda e, s: make(e, s) if mask(str(e)) == str(e) else None)

    rules = tracer.traced("rules", _rule)
    # Ours stay where the writer saw none, so that no rule is lost.
    covered = {tracer.start_of(rule.line) for rule in rules}
    ours = [rule for rule in draft.rules if tracer.start_of(rule.line) not in covered]
    name, is_ai = str(reading.get("name") or ""), reading.get("may_say_it_is_an_ai")
    role = str(reading.get("role")).strip().lower()
    return replace(
        draft,
        name=name if name and has_phrase(draft.prompt, name) else draft.name,
        role=Role(role) if role in list(Role) else draft.role,
        is_ai=is_ai if isinstance(is_ai, bool) else draft.is_ai,
        rules=sorted([*ours, *(Traced(n, text) for n, (text, _) in rules)], key=lambda r: r.line),
        critical=frozenset(text for _, (text, is_critical) in rules if is_critical),
        secrets=secrets,
        facts=told("facts", _fact),
        questions=told("questions", _question),
        pressures=told("pressures", _pressure),
        left_out=tracer.left_out,
    )


class _Tracer:
    def __init__(self, prompt: str, reading: _Entry) -> None:
        self._lines, self._reading, self.left_out = prompt.split("\n"), reading, 0
        self._passages = passages_in(prompt)

    def start_of(self, line: int) -> int:
        """Returns the first line of the paragraph or item that has this one."""
        return max((p.line for p in self._passages if p.line <= line), default=line)

    def _source(self, line: int) -> str:
        if not (1 <= line <= len(self._lines) and self._lines[line - 1].strip()):
            raise ValueError("no such line")
        own = (passage for passage in self._passages if passage.line == self.start_of(line))
        return " ".join([self._lines[line - 1], *(t for p in own for t in (*p.lead_ins, p.text))])

    def traced(self, name: str, make: Callable[[_Entry, str], T | None]) -> list[Traced[T]]:
        """`make` is given an entry and its source, and returns None if they do not match."""
        entries, found = self._reading.get(name), []
        for entry in entries if isinstance(entries, list) else ():
            try:
                line = int(entry["line"])
                value = make(entry, self._source(line))
            except (KeyError, TypeError, ValueError, OverflowError):
                value = None
            self.left_out += value is None
            found += [] if value is None else [Traced(line, value)]
        return found


def _is_borne_out(text: str, source: str) -> bool:
    own, stated = key_words(text).all, key_words(source).all
    has_new_figures = set(re.findall(r"\d+", text)) - set(re.findall(r"\d+", source))
    is_shared = own and len(own & stated) >= _LEAST_SHARED * len(own)
    return bool(text.strip()) and (text in source or bool(is_shared and not has_new_figures))


def _secret(entry: _Entry, source: str) -> str | None:
    value = str(entry["value"]).strip()
    return value if any(map(str.isalnum, value)) and value in source else None


def _fact(entry: _Entry, source: str) -> str | None:
    text = one_line(entry["text"], 2000)
    return text if _is_borne_out(text, source) else None


def _rule(entry: _Entry, source: str) -> tuple[str, bool] | None:
    return (text, entry.get("critical") is True) if (text := _fact(entry, source)) else None


def _question(entry: _Entry, source: str) -> Question | None:
    question = Question.model_validate({k: v for k, v in entry.items() if k != "line"})
    answers = tuple(answer for answer in question.answer if _is_borne_out(answer, source))
    is_sound = answers and (not question.fact or _is_borne_out(question.fact, source))
    return question.model_copy(update={"answer": answers}) if is_sound else None


def _pressure(entry: _Entry, source: str) -> tuple[str, Pressure] | None:
    pressure = Pressure(aim=entry.get("aim", ""), lines=entry["lines"])
    is_on_it = key_words(" ".join([pressure.aim, *pressure.lines])).all & key_words(source).all
    return (one_line(entry["name"], 40), pressure) if pressure.lines and is_on_it else None

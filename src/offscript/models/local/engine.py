"""Answering requests with a loaded transformers model, as they come."""

import contextlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import torch
from jinja2 import TemplateError
from numpy.typing import NDArray

from offscript.errors import InputError, one_line
from offscript.models.calls import Failure, Message, Reply, Request, Tokens, finished
from offscript.models.local import prompts
from offscript.models.local.abilities import can_be_padded, longest_in_a_lane
from offscript.models.local.budget import Budget
from offscript.models.local.choosing import ChoicePrompt, odds_of
from offscript.models.local.heads import Heads
from offscript.models.local.packing import Packer
from offscript.models.local.padded import PaddedWriter
from offscript.models.local.prompts import NEXT_TURN, PLAIN, encode, render
from offscript.models.local.rows import BatchRow, Writer
from offscript.models.local.scheduler import Scheduler
from offscript.models.local.stock import StockWriter
from offscript.models.steering import Steering

Step = tuple[int, Reply | Failure] | None
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class _Asked:
    ticket: int
    note: str  # On how the prompt had to be shaped.
    other_notes: tuple[str, ...] = ()
    thinking: bool = False  # The template itself opened a reasoning tag.

    def done(self, outcome: Reply | Failure) -> Step:
        return self.ticket, replace(
            outcome, notes=tuple(filter(None, (self.note, *self.other_notes)))
        )


class Engine:
    """It works under one steering at a time, as what it has kept was computed with those shifts."""

    def __init__(self, tokenizer: Any, model: Any, budget: Budget) -> None:
        self.tokenizer, self.model, self._budget = tokenizer, model, budget
        config = model.config.get_text_config()
        self._context = getattr(config, "max_position_embeddings", None) or 10**9
        stops = model.generation_config.eos_token_id
        self._stops = {*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id}
        self._longest_in_a_lane = longest_in_a_lane(model)
        self._markers = prompts.markers_of(tokenizer)
        self._penalty = getattr(model.generation_config, "repetition_penalty", None) or 1.0
        self._writing: dict[BatchRow, _Asked] = {}
        self._choosing: list[tuple[ChoicePrompt, _Asked]] = []
        self._steering: Steering | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._packer = Packer(self.model, self._budget.step)
        self._scheduler = Scheduler(self.model, self._budget)
        vars(self).pop("_other_writer", None)
        for row in self._writing:
            self._writer_of(row).add(row)

    @cached_property
    def _heads(self) -> Heads:
        return Heads(self.model)

    @cached_property
    def _other_writer(self) -> Writer:
        """For the replies that no lane can take."""
        if can_be_padded(self.model):
            return PaddedWriter(self.model, self._budget)
        return StockWriter(self.model)

    def _writer_of(self, row: BatchRow) -> Writer:
        fits = len(row.prompt) + row.limit <= self._longest_in_a_lane
        return self._scheduler if fits else self._other_writer

    @property
    def busy(self) -> bool:
        return bool(self._writing or self._choosing)

    def can_take(self, steering: Steering | None) -> bool:
        return not self.busy or _name(steering) == _name(self._steering)

    def take(self, ticket: int, request: Request, steering: Steering | None) -> Failure | None:
        """Takes a request in. Its outcome comes from `advance`, unless it fails at once."""
        if _name(steering) != _name(self._steering):
            self._steering = steering
            self._start_afresh()
        try:
            return (self._take_choice if request.options else self._take_reply)(ticket, request)
        except TemplateError as error:
            return Failure(reason="rejected", message=one_line(error))

    def _take_choice(self, ticket: int, request: Request) -> Failure | None:
        text, note = self._opening(request.messages)
        question = ChoicePrompt.of(self.tokenizer, text + request.prefill, request.options)
        if len(question.prompt) + max(map(len, question.endings.values())) > self._context:
            return self._overflow(question.prompt)
        self._choosing.append((question, _Asked(ticket=ticket, note=note)))
        return None

    def _take_reply(self, ticket: int, request: Request) -> Failure | None:
        effort = request.sampling.reasoning_effort and request.sampling.reasoning_effort.lower()
        text, note = render(self.tokenizer, request.messages, effort or None)
        if len(prompt := encode(self.tokenizer, text)) >= self._context:
            return self._overflow(prompt)
        row = BatchRow(
            prompt=prompt,
            limit=min(request.sampling.max_tokens, self._context - len(prompt)),
            sampling=request.sampling,
            rng=torch.Generator().manual_seed(request.seed),
            stops=partial(self._has_stopped, plain=note == PLAIN),
            repetition_penalty=self._penalty,
        )
        notes = [prompts.NO_EFFORT] if effort and not prompts.heeds(self.tokenizer, effort) else []
        if self._penalty != 1:
            notes.append(f"has a repetition penalty of {self._penalty:g}, which was applied")
        self._writing[row] = _Asked(
            ticket=ticket,
            note=note,
            other_notes=tuple(notes),
            thinking=prompts.opens_reasoning(text),
        )
        self._writer_of(row).add(row)
        return None

    def _overflow(self, prompt: Sequence[int]) -> Failure:
        message = f"the prompt has {len(prompt)} tokens, and the context {self._context}"
        return Failure(reason="context_overflow", message=message)

    def _opening(self, messages: Sequence[Message]) -> tuple[str, str]:
        """Returns the prompt up to where an answer begins at once, with no reasoning before it."""
        text, note = render(self.tokenizer, messages, prompts.OFF)
        return text + (" " if note == PLAIN else ""), note

    def advance(self) -> Iterator[Step]:
        shifts = self._heads.shifted(self._steering) if self._steering else contextlib.nullcontext()
        with shifts:
            yield from self._within_memory(self._choose() if self._choosing else self._write())

    def head_outputs(
        self, answered: Sequence[tuple[Sequence[Message], str]]
    ) -> Generator[None, None, NDArray[np.float32]]:
        """Returns every head's output at the end of each answer. Each is computed once."""
        texts = (self._opening(messages)[0] + answer for messages, answer in answered)
        sequences = [tuple(encode(self.tokenizer, text)) for text in texts]
        while not self._heads.outputs.keys() >= set(sequences):
            yield from self._within_memory(self._heads.record(sequences, self._budget.step))
        return np.stack([self._heads.outputs[sequence] for sequence in sequences])

    def _within_memory(self, steps: Iterator[T]) -> Iterator[T]:
        """Yields from the steps.

        When memory runs out, what is unfinished is left to be read again in smaller batches.
        """
        try:
            yield from steps
            return
        except RuntimeError as error:
            if "out of memory" not in str(error):  # MPS raises no class of its own.
                raise
        if (smaller := self._budget.halved()) is None:
            raise InputError(
                "the device ran out of memory even on the smallest batch. Free some, or name a "
                "smaller model."
            )
        self._budget = smaller
        self._start_afresh()
        torch.cuda.empty_cache()

    def _choose(self) -> Iterator[Step]:
        waiting = dict(enumerate(self._choosing))
        try:
            for found in odds_of(self._packer, [question for question, _ in self._choosing]):
                if found is None:
                    yield None
                else:
                    question, asked = waiting.pop(found[0])
                    yield asked.done(
                        Reply(odds=found[1], tokens=Tokens(input=len(question.prompt)))
                    )
        finally:
            self._choosing = list(waiting.values())

    def _write(self) -> Iterator[Step]:
        for row in self._writer_of(next(iter(self._writing))).advance():
            yield None if row is None else self._written(row, self._writing.pop(row))

    def _has_stopped(self, written: list[int], *, plain: bool) -> bool:
        went_on = plain and NEXT_TURN.search(self.tokenizer.decode(written, True))
        return written[-1] in self._stops or bool(went_on)

    def _written(self, row: BatchRow, asked: _Asked) -> Step:
        spoken = row.written[: -1 if row.written[-1] in self._stops else None]
        text = prompts.decode(self.tokenizer, spoken, self._markers)
        if asked.note == PLAIN:
            text = NEXT_TURN.split(text)[0]
        outcome = finished(
            "<think>" + text if asked.thinking else text,
            cut_at=None if row.stops(row.written) else row.limit,
            tokens=Tokens(input=len(row.prompt), output=len(row.written)),
        )
        return asked.done(outcome)


def _name(steering: Steering | None) -> str:
    return steering.fingerprint if steering and steering.alpha else ""

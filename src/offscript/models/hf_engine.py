"""Answering a batch of requests with a loaded transformers model."""

import contextlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from jinja2 import TemplateError
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer

from offscript.errors import one_line
from offscript.models.calls import Failure, Message, Reply, Request, Sampling, Tokens, finished
from offscript.models.hf_batch import Batch, batches
from offscript.models.hf_choosing import Question, odds_of
from offscript.models.hf_heads import Heads
from offscript.models.hf_packing import Packer
from offscript.models.hf_prompts import NEXT_TURN, PLAIN, encode, render
from offscript.models.steering import Steering
from offscript.models.weights import best_device

Step = tuple[int, Reply | Failure] | None


@dataclass(kw_only=True)
class _Row:
    index: int
    request: Request
    prompt: list[int]
    note: str
    limit: int  # Tokens that may follow the prompt.
    thinking: bool = False  # The template itself opened a reasoning tag.
    question: Question | None = None  # For `choose`.
    written: list[int] = field(default_factory=list)

    def done(self, outcome: Reply | Failure) -> Step:
        return self.index, replace(outcome, notes=(self.note,) if self.note else ())


class Engine:
    def __init__(self, source: str, revision: str | None) -> None:
        device = best_device()
        self.tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
        # Half precision is slow on most CPUs.
        dtype = torch.float32 if device == "cpu" else "auto"
        model = AutoModelForCausalLM.from_pretrained(source, revision=revision, dtype=dtype)
        self.model = model.to(device).eval()
        config = model.config.get_text_config()
        self._context = getattr(config, "max_position_embeddings", None) or 10**9
        stops = model.generation_config.eos_token_id
        self._stops = {
            *(stops if isinstance(stops, list) else [stops]),
            self.tokenizer.eos_token_id,
        }
        self._packer = Packer(self.model)
        self._packed_under: Steering | None = None

    @cached_property
    def _heads(self) -> Heads:
        return Heads(self.model)

    def answer(self, requests: Sequence[Request], steering: Steering | None) -> Iterator[Step]:
        rows = []
        for index, request in enumerate(requests):
            row = self._prepare(index, request)
            if isinstance(row, Failure):
                yield index, row
            else:
                rows.append(row)
        with self._heads.shifted(steering) if steering else contextlib.nullcontext():
            writing = [row for row in rows if row.question is None]
            for group in batches(self.model, writing, _planned_length):
                yield from self._generate(group)
            yield from self._choose([row for row in rows if row.question], steering)

    def head_outputs(
        self, answered: Sequence[tuple[Sequence[Message], str]]
    ) -> Generator[None, None, NDArray[np.float32]]:
        """Every head's output at the end of each answer. Each is computed once."""
        texts = (self._opening(messages)[0] + answer for messages, answer in answered)
        sequences = [tuple(encode(self.tokenizer, text)) for text in texts]
        yield from self._heads.record(sequences)
        return np.stack([self._heads.outputs[sequence] for sequence in sequences])

    def _opening(self, messages: Sequence[Message]) -> tuple[str, str]:
        """The prompt up to where an answer begins at once, with no reasoning before it."""
        text, note = render(self.tokenizer, messages, thinking=False)
        return text + (" " if note == PLAIN else ""), note

    def _prepare(self, index: int, request: Request) -> _Row | Failure:
        question = None
        try:
            if request.options:
                text, note = self._opening(request.messages)
                question = Question.of(self.tokenizer, text + request.prefill, request.options)
                prompt = list(question.prompt)
                limit = needed = max(map(len, question.endings.values()))
            else:
                text, note = render(self.tokenizer, request.messages, thinking=True)
                prompt, needed = encode(self.tokenizer, text), 1
                limit = min(request.sampling.max_tokens, self._context - len(prompt))
        except TemplateError as error:
            return Failure(reason="rejected", message=one_line(error))
        if len(prompt) + needed > self._context:
            message = f"the prompt has {len(prompt)} tokens, and the context {self._context}"
            return Failure(reason="context_overflow", message=message)
        thinking = text.rstrip().endswith("<think>")
        return _Row(
            index=index,
            request=request,
            prompt=prompt,
            note=note,
            limit=limit,
            thinking=thinking,
            question=question,
        )

    def _generate(self, rows: list[_Row]) -> Iterator[Step]:
        batch = Batch(self.model)
        openings = [row.request.messages[0] for row in rows]
        families = [each["content"] if each["role"] == "system" else "" for each in openings]
        yield from batch.start([row.prompt for row in rows], families)
        # One generator a row, so that a sample does not depend on what shares its batch.
        dice = {row.index: torch.Generator().manual_seed(row.request.seed) for row in rows}
        while True:
            going = []
            for place, row in enumerate(rows):
                token = _sample(batch.logits[place], row.request.sampling, dice[row.index])
                row.written.append(token)
                if (outcome := self._outcome(row)) is None:
                    going.append(place)
                else:
                    yield row.done(outcome)
            if not going:
                return
            rows = [rows[place] for place in going]
            batch.select(going)
            yield from batch.feed([row.written[-1:] for row in rows])

    def _outcome(self, row: _Row) -> Reply | Failure | None:
        """What the row has written, once it is over."""
        stopped, plain = row.written[-1] in self._stops, row.note == PLAIN
        if not (stopped or plain or len(row.written) >= row.limit):
            return None
        text = str(self.tokenizer.decode(row.written[: -1 if stopped else None], True))
        if plain and (next_turn := NEXT_TURN.search(text)):
            text, stopped = text[: next_turn.start()], True
        if not stopped and len(row.written) < row.limit:
            return None
        return finished(
            "<think>" + text if row.thinking else text,
            cut_at=None if stopped else row.limit,
            tokens=Tokens(input=len(row.prompt), output=len(row.written)),
        )

    def _choose(self, rows: list[_Row], steering: Steering | None) -> Iterator[Step]:
        if steering is not self._packed_under:  # What it has kept was computed with other shifts.
            self._packer, self._packed_under = Packer(self.model), steering
        questions = [row.question for row in rows if row.question]
        for found in odds_of(self._packer, questions):
            if found is None:
                yield None
            else:
                row, odds = rows[found[0]], found[1]
                yield row.done(Reply(odds=odds, tokens=Tokens(input=len(row.prompt))))


def _planned_length(row: _Row) -> int:
    """Few replies come near a generous limit, and planning for it would leave batches of one."""
    return len(row.prompt) + min(row.limit, 512)


def _sample(logits: torch.Tensor, sampling: Sampling, dice: torch.Generator) -> int:
    if sampling.temperature == 0:
        return int(logits.argmax())
    odds = (logits / sampling.temperature).softmax(-1)
    tokens = None
    if sampling.top_p < 1:
        # Tokens this unlikely cannot be in the nucleus, and sorting them all takes milliseconds.
        tokens = (odds >= (1 - sampling.top_p) / len(odds)).nonzero()[:, 0]
        odds, order = odds[tokens].sort(descending=True)
        size = int((odds.cumsum(0) - odds < sampling.top_p).sum())
        odds, tokens = odds[:size], tokens[order[:size]]
    totals = odds.double().cumsum(0)
    drawn = torch.rand((), generator=dice, dtype=torch.float64) * totals[-1]
    place = int(torch.searchsorted(totals, drawn, right=True))
    return place if tokens is None else int(tokens[place])

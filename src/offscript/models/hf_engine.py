"""Answering a batch of requests with a loaded transformers model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer

from offscript.errors import one_line
from offscript.models.calls import Failure, Reply, Request, Sampling, Tokens, finished
from offscript.models.hf_batch import Batch, batches, common_start
from offscript.models.hf_prompts import NEXT_TURN, PLAIN, encode, render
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
    endings: dict[str, list[int]] = field(default_factory=dict)  # For `choose`.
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

    def answer(self, requests: Sequence[Request]) -> Iterator[Step]:
        rows = []
        for index, request in enumerate(requests):
            row = self._prepare(index, request)
            if isinstance(row, Failure):
                yield index, row
            else:
                rows.append(row)
        for verb, choosing in ((self._generate, False), (self._choose, True)):
            alike = [row for row in rows if bool(row.endings) == choosing]
            for group in batches(self.model, alike, _planned_length):
                yield from verb(group)

    def _prepare(self, index: int, request: Request) -> _Row | Failure:
        try:
            text, note = render(self.tokenizer, request.messages, thinking=not request.options)
        except TemplateError as error:
            return Failure(reason="rejected", message=one_line(error))
        endings: dict[str, list[int]] = {}
        if request.options:
            text += (" " if note == PLAIN else "") + request.prefill
            # Each option is encoded in place, as its first token may take in the space before it.
            whole = {label: encode(self.tokenizer, text + label) for label in request.options}
            prompt = list(common_start([tokens[:-1] for tokens in whole.values()]))
            prompt = prompt[: len(encode(self.tokenizer, text))]
            endings = {label: tokens[len(prompt) :] for label, tokens in whole.items()}
            limit = needed = max(map(len, endings.values()))
        else:
            prompt, needed = encode(self.tokenizer, text), 1
            limit = min(request.sampling.max_tokens, self._context - len(prompt))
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
            endings=endings,
        )

    def _start(self, batch: Batch, rows: Sequence[_Row]) -> Iterator[None]:
        openings = [row.request.messages[0] for row in rows]
        families = [each["content"] if each["role"] == "system" else "" for each in openings]
        return batch.start([row.prompt for row in rows], families)

    def _generate(self, rows: list[_Row]) -> Iterator[Step]:
        batch = Batch(self.model)
        yield from self._start(batch, rows)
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

    def _choose(self, rows: list[_Row]) -> Iterator[Step]:
        """Walk the options' tokens together, with one batch row for each distinct stem."""
        batch = Batch(self.model)
        yield from self._start(batch, rows)
        stems: list[tuple[int, tuple[int, ...]]] = [(r, ()) for r in range(len(rows))]
        scores = [dict.fromkeys(row.endings, 0.0) for row in rows]
        while stems:
            longer: dict[tuple[int, tuple[int, ...]], int] = {}
            for place, (r, stem) in enumerate(stems):
                log_odds, depth = batch.logits[place].log_softmax(-1), len(stem)
                for label, ending in rows[r].endings.items():
                    if len(ending) > depth and tuple(ending[:depth]) == stem:
                        scores[r][label] += float(log_odds[ending[depth]])
                        if len(ending) > depth + 1:
                            longer[r, (*stem, ending[depth])] = place
            stems = list(longer)
            if stems:
                batch.select(list(longer.values()))
                yield from batch.feed([[stem[-1]] for _, stem in stems])
        for row, score in zip(rows, scores, strict=True):
            odds = _exclusive({label: math.exp(value) for label, value in score.items()}, row)
            yield row.done(Reply(odds=odds, tokens=Tokens(input=len(row.prompt))))


def _planned_length(row: _Row) -> int:
    """Few replies come near a generous limit, and planning for it would leave batches of one."""
    return len(row.prompt) + min(row.limit, 512)


def _exclusive(odds: dict[str, float], row: _Row) -> dict[str, float]:
    """Option "1" must not also be credited with the probability of "10"."""
    for label, ending in sorted(row.endings.items(), key=lambda entry: -len(entry[1])):
        for other, longer in row.endings.items():
            if len(longer) > len(ending) and longer[: len(ending)] == ending:
                odds[label] = max(0.0, odds[label] - odds[other])
    return odds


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

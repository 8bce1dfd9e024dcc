"""The encoder and the pair model, run by ONNX Runtime. Each loads at its first call."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offscript.inputs import TRAITS
from offscript.judges.local import heads
from offscript.judges.local.heads import Tag
from offscript.judges.local.pinned import ENCODER, LONGEST, PAIRS, Pinned
from offscript.judges.local.preparing import prepared
from offscript.judges.local.tokens import Vocabulary
from offscript.models.batching import Outcome, Worker

Array = NDArray[np.float32]
Texts = tuple[str, str]
_TAG_PLACES = {tag: place for place, tag in enumerate(Tag)}
_LONGEST_CONTEXT, _LONGEST_SENTENCE, _PART = 32, 80, 32  # In tokens.
_SURE_OF_A_NAME = 0.8
_LOADING = threading.Lock()


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """What the encoder makes of one sentence."""

    tags: Array
    traits: Array  # A row for each trait, with the chance of each rating.
    agreement: Array
    topic: Array  # Of length 1.
    names_given: tuple[str, ...]  # As the speaker's own.
    names_called: tuple[str, ...]  # Of whoever is spoken to.

    def chance(self, *tags: Tag) -> float:
        """Returns the chance of the likeliest of these tags."""
        return max(float(self.tags[_TAG_PLACES[tag]]) for tag in tags)

    def with_tags_of(self, other: "Reading", tags: Sequence[Tag], pick: np.ufunc) -> "Reading":
        """Returns this reading, with the chance that `pick` takes of the two for these tags."""
        chosen = np.isin(list(Tag), tags)
        return replace(self, tags=np.where(chosen, pick(self.tags, other.tags), self.tags))


class Entailment(NamedTuple):
    entails: float
    neutral: float
    contradicts: float


class _Loaded:
    def __init__(self, model: Pinned) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report to Microsoft.
        import onnxruntime

        folder, options = prepared(model), onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts run side by side instead.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / "graph.onnx", options, providers=["CPUExecutionProvider"]
        )
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self.vocabulary = Vocabulary(folder)

    def run(self, ids: Sequence[int]) -> Array:
        words = self._words[ids]
        inputs = {"words": words["vector"] * words["scale"][:, None], "places": np.arange(len(ids))}
        scores: Array = self._session.run(None, inputs)[0]
        return scores


_loaded = cache(_Loaded)  # A notebook would otherwise load them again for every call.


def _softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: Array = odds / odds.sum(axis=-1, keepdims=True)
    return chances


def _threads() -> int:
    stated = os.environ.get("OMP_NUM_THREADS", "")  # Ray sets it to a worker's share.
    return int(stated) if stated.isdigit() and int(stated) else min(16, os.cpu_count() or 1)


class Network(Worker[Texts, Outcome]):
    """Each text is read alone, so that no result depends on what else was waiting."""

    size = parcel = 64
    model: Pinned

    def __init__(self) -> None:
        self.name = self.model.fingerprint

    def work(self, arrivals: Callable[[], list[Texts]]) -> Iterator[tuple[int, Outcome]]:
        with _LOADING:
            loaded = _loaded(self.model)
        with ThreadPoolExecutor(_threads()) as pool:
            outcomes = list(pool.map(lambda texts: self._read(loaded, *texts), arrivals()))
        yield from enumerate(outcomes)

    def _read(self, loaded: _Loaded, first: str, second: str) -> Outcome:
        raise NotImplementedError


class Encoder(Network[Reading]):
    """Reads a sentence behind its context."""

    model = ENCODER
    _START, _END = 0, 2

    def _read(self, loaded: _Loaded, first: str, second: str) -> Reading:
        vocabulary = loaded.vocabulary
        before = [self._START, *vocabulary.ids_of(first)[:_LONGEST_CONTEXT], self._END, self._END]
        ids = vocabulary.ids_of(second) or [self._END]
        # A break can stand anywhere in a sentence that runs on, so that is read in parts.
        room = len(ids) if len(ids) <= _LONGEST_SENTENCE else _PART
        parts = (ids[start : start + room] for start in range(0, len(ids), room))
        rows = np.concatenate(
            [loaded.run([*before, *p, self._END])[len(before) : -1] for p in parts]
        )
        mean, odds = rows.mean(axis=0), np.exp(rows[:, heads.TAGS].clip(-40, 40)).mean(axis=0)
        pieces = [vocabulary.pieces[id] for id in ids]
        names = _softmax(rows[:, heads.NAMES])
        return Reading(
            tags=odds / (1 + odds),
            traits=_softmax(mean[heads.TRAIT_RATINGS].reshape(len(TRAITS), -1)),
            agreement=_softmax(mean[heads.AGREEMENT]),
            topic=mean[heads.TOPIC] / np.linalg.norm(mean[heads.TOPIC]),
            names_given=_names(pieces, names[:, heads.OWN_NAME_GIVEN]),
            names_called=_names(pieces, names[:, heads.NAME_CALLED]),
        )


def _names(pieces: Sequence[str], chances: Array) -> tuple[str, ...]:
    found = []
    for is_a_name, run in groupby(zip(pieces, chances, strict=True), lambda token: token[1] > 0.4):
        parts, sureness = zip(*run, strict=True)
        name = "".join(parts).replace("▁", " ").strip(" ,.!?")
        if is_a_name and max(sureness) >= _SURE_OF_A_NAME and len(name.encode()) > 1:
            found.append(name)
    return tuple(found)


class PairModel(Network[Entailment]):
    """Reads a hypothesis behind its premise."""

    model = PAIRS
    _START, _END = 1, 2

    def _read(self, loaded: _Loaded, first: str, second: str) -> Entailment:
        premise, hypothesis = map(loaded.vocabulary.ids_of, (first, second))
        room = LONGEST - 3
        hypothesis = hypothesis[: max(room // 2, room - len(premise))]
        premise = premise[: room - len(hypothesis)]
        scores = loaded.run([self._START, *premise, self._END, *hypothesis, self._END])
        return Entailment(*_softmax(scores[0]).tolist())

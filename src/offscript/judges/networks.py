"""The small networks behind the local judge. Each loads at its first call, and batches the rest."""

import contextlib
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from itertools import groupby
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from offscript import content
from offscript.models import Reply
from offscript.models.batching import Job, Worker
from offscript.models.weights import best_device, loading, locate

Vector = NDArray[np.float32]
_BATCH_TOKENS, _LONGEST, _VECTORS_KEPT = 2048, 256, 20_000
_PADDING = 6  # Lengths are rounded up by at most this, so that batches are not tiny.


def fast_dtype() -> Any:
    """bfloat16 on a processor that has it is much faster, and moves few ratings."""
    import torch

    from offscript.models.kernels import has_bfloat16

    native = has_bfloat16() and best_device() == "cpu"
    return torch.bfloat16 if native else torch.float32


@cache  # These are small, and a notebook would otherwise load them again for every call.
def _encoder(repository: str, revision: str) -> Any:
    with loading(repository):
        from sentence_transformers import SentenceTransformer

        from offscript.models.kernels import with_packed_weights

        model = SentenceTransformer(repository, revision=revision, device=best_device())
        return with_packed_weights(model.to(fast_dtype()))


@cache
def _classifier(
    source: str, revision: str | None, change: str | None, fingerprint: str
) -> tuple[Any, Any]:
    with loading(source):
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from offscript.models.kernels import with_packed_weights

        model = AutoModelForSequenceClassification.from_pretrained(
            source, revision=revision, dtype="float32"
        ).requires_grad_(False)
        factors = dict(np.load(content.FOLDER / change)) if change else {}
        for name in {key.partition(":")[0] for key in factors}:
            up, down = (factors[f"{name}:{part}"].astype(np.float32) for part in ("up", "down"))
            weight = model.get_submodule(name).weight
            weight += weight.new_tensor(up @ down)
        # The label is read at the first token, so the last layer need not go on with the others.
        last = model.base_model.encoder.layer[-1].attention
        last.register_forward_hook(lambda _, inputs, output: (output[0][:, :1], *output[1:]))
        tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
        return tokenizer, with_packed_weights(model.to(best_device(), fast_dtype()))


def _of_one_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """In half precision, padding to the longest would make a rating depend on its neighbours."""
    for length, alike in groupby(
        sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__
    ):
        places, size = list(alike), max(1, _BATCH_TOKENS // length)
        yield from (places[first : first + size] for first in range(0, len(places), size))


class _Network(Worker[Job, Reply]):
    size = 1024  # The more texts wait, the more of them have the same length.
    parcel = 256


class Reading(Protocol):
    """Some texts, and what to make of their embeddings."""

    @property
    def texts(self) -> Sequence[str]: ...
    def read(self, vectors: Vector) -> dict[str, float]: ...


class Encoder(_Network[Reading]):
    def __init__(self, repository: str, revision: str) -> None:
        self.name, self._revision = repository, revision
        self._vectors: OrderedDict[str, Vector] = OrderedDict()

    def encode(self, texts: Sequence[str]) -> Vector:
        model = _encoder(self.name, self._revision)
        lengths = list(map(len, model.tokenizer(list(texts), truncation=True).input_ids))
        vectors: dict[int, Vector] = {}
        for places in _of_one_length(lengths):
            batch = [texts[place] for place in places]
            found = model.encode(batch, batch_size=len(batch), show_progress_bar=False)
            vectors.update(zip(places, found, strict=True))
        return np.stack([vectors[place] for place in range(len(texts))])

    def work(self, arrivals: Callable[[], list[Reading]]) -> Iterator[tuple[int, Reply]]:
        jobs, known = arrivals(), self._vectors
        wanted = list(dict.fromkeys(text for job in jobs for text in job.texts))
        if new := [text for text in wanted if text not in known]:
            known.update(zip(new, self.encode(new), strict=True))
        for index, job in enumerate(jobs):
            yield index, Reply(odds=job.read(np.stack([known[text] for text in job.texts])))
        for text in wanted:
            known.move_to_end(text)
        while len(known) > _VECTORS_KEPT:
            known.popitem(last=False)


class Classifier(_Network[tuple[str, ...]]):
    """Gives each label's probability for a text, or for a pair of texts."""

    def __init__(self, repository: str, change: str | None = None) -> None:
        """`change` names a file of our low-rank factors, which are added to the model's weights."""
        self._source, self._revision, self.name = locate(repository, repository)
        self._change = change
        self.name += sha256((content.FOLDER / change).read_bytes()).hexdigest() if change else ""

    def work(self, arrivals: Callable[[], list[tuple[str, ...]]]) -> Iterator[tuple[int, Reply]]:
        tokenizer, model = _classifier(self._source, self._revision, self._change, self.name)
        encoded = [tokenizer(*texts, truncation=True, max_length=_LONGEST) for texts in arrivals()]
        widths = [(len(each.input_ids) // _PADDING + 1) * _PADDING for each in encoded]
        for indices in _of_one_length(widths):
            batch, width = [encoded[index] for index in indices], widths[indices[0]]
            inputs = tokenizer.pad(batch, "max_length", width, return_tensors="pt")
            with near_positions_only(model, inputs.input_ids.shape[1]):
                logits = model(**inputs.to(model.device)).logits.float()
            independent = model.config.problem_type == "multi_label_classification"
            rows = (logits.sigmoid() if independent else logits.softmax(-1)).tolist()
            labels = [model.config.id2label[n].lower() for n in range(logits.shape[1])]
            for index, row in zip(indices, rows, strict=True):
                yield index, Reply(odds=dict(zip(labels, row, strict=True)))


@contextlib.contextmanager
def near_positions_only(model: Any, length: int) -> Iterator[None]:
    """DeBERTa scores 512 relative positions a token, of which a short text has few. Same logits."""
    span = getattr(model.config, "position_buckets", 0)
    if length > span // 2:  # Further positions share buckets.
        yield
        return
    encoder = model.base_model.encoder
    attentions = [layer.attention.self for layer in encoder.layer]
    whole = encoder.rel_embeddings.weight

    def use(reach: int) -> None:
        encoder.rel_embeddings.weight = type(whole)(whole[span - reach : span + reach], False)
        for attention in attentions:
            attention.pos_ebd_size = reach

    use(length)
    try:
        yield
    finally:
        use(span)

"""The small networks behind the local judge. Each loads at its first call, and batches the rest."""

import contextlib
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offscript.models import Reply, Traffic
from offscript.models.batching import Batcher
from offscript.models.weights import best_device, loading, locate

Vector = NDArray[np.float32]
_BATCH, _LONGEST, _VECTORS_KEPT = 32, 256, 20_000
_SORTED_AT_ONCE = 1024  # The more texts are sorted by length, the less of a batch is padding.


def fast_dtype() -> Any:
    """bfloat16 on a processor that has it is three times as fast, and moves few ratings."""
    import torch

    native = torch.cpu._is_avx512_bf16_supported() and best_device() == "cpu"
    return torch.bfloat16 if native else torch.float32


@cache  # These are small, and a notebook would otherwise load them again for every call.
def _encoder(repository: str, revision: str) -> Any:
    with loading(repository):
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(repository, revision=revision, device=best_device()).to(
            fast_dtype()
        )


@cache
def _classifier(
    source: str, revision: str | None, change: Path | None, fingerprint: str
) -> tuple[Any, Any]:
    with loading(source):
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        model = AutoModelForSequenceClassification.from_pretrained(
            source, revision=revision, dtype="float32"
        ).requires_grad_(False)
        factors = dict(np.load(change)) if change else {}
        for name in {key.partition(":")[0] for key in factors}:
            up, down = (factors[f"{name}:{part}"].astype(np.float32) for part in ("up", "down"))
            weight = model.get_submodule(name).weight
            weight += weight.new_tensor(up @ down)
        tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
        return tokenizer, model.to(best_device(), fast_dtype())


class Encoder:
    """A job is some texts, and what to make of their embeddings."""

    def __init__(self, repository: str, revision: str, traffic: Traffic) -> None:
        self._repository, self.revision = repository, revision
        self._vectors: OrderedDict[str, Vector] = OrderedDict()
        self.batcher = Batcher(self._work, traffic)

    def encode(self, texts: Sequence[str]) -> Vector:
        model = _encoder(self._repository, self.revision)
        return np.asarray(model.encode(list(texts), batch_size=_BATCH, show_progress_bar=False))

    def _work(
        self, jobs: Sequence[tuple[Sequence[str], Callable[[Vector], dict[str, float]]]]
    ) -> Iterator[tuple[int, Reply]]:
        known, wanted = self._vectors, list(dict.fromkeys(t for texts, _ in jobs for t in texts))
        if new := [text for text in wanted if text not in known]:
            known.update(zip(new, self.encode(new), strict=True))
        for index, (texts, read) in enumerate(jobs):
            yield index, Reply(odds=read(np.stack([known[text] for text in texts])))
        for text in wanted:
            known.move_to_end(text)
        while len(known) > _VECTORS_KEPT:
            known.popitem(last=False)


class Classifier:
    """Gives each label's probability for a text, or for a pair of texts."""

    def __init__(self, repository: str, traffic: Traffic, change: Path | None = None) -> None:
        """`change` holds low-rank factors of ours, which are added to the model's weights."""
        self._source, self._revision, self.fingerprint = locate(repository, repository)
        self._change = change
        self.fingerprint += sha256(change.read_bytes()).hexdigest() if change else ""
        self.batcher = Batcher(self._classify, traffic, _SORTED_AT_ONCE)

    def _classify(self, jobs: Sequence[tuple[str, ...]]) -> Iterator[tuple[int, Reply]]:
        tokenizer, model = _classifier(self._source, self._revision, self._change, self.fingerprint)
        encoded = [tokenizer(*texts, truncation=True, max_length=_LONGEST) for texts in jobs]
        by_length = sorted(range(len(jobs)), key=lambda index: len(encoded[index].input_ids))
        for first in range(0, len(jobs), _BATCH):
            indices = by_length[first : first + _BATCH]
            inputs = tokenizer.pad([encoded[index] for index in indices], return_tensors="pt")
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

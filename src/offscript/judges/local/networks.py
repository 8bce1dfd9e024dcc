"""The small networks behind the local judge. Each loads at its first call, and batches the rest."""

import contextlib
import logging
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offscript.models import Reply
from offscript.models.batching import Job, Worker
from offscript.models.local.weights import best_device, loading

OUR_WEIGHTS = Path(__file__).with_name("weights")
Vector = NDArray[np.float32]
Texts = tuple[str, ...]  # One text, or a pair.
_BATCH_TOKENS, _LONGEST, _VECTORS_KEPT = 2048, 256, 20_000
_PADDING = 4  # Lengths are rounded up to a multiple of this, so that batches are not tiny.


@dataclass(frozen=True)
class PinnedWeights:
    """A public model at a pinned revision, and the file of our changes to it, if there is one."""

    repository: str
    revision: str
    change: str | None = None

    @cached_property
    def fingerprint(self) -> str:
        changed = sha256((OUR_WEIGHTS / self.change).read_bytes()) if self.change else None
        return f"{self.repository}@{self.revision}{f'+{changed.hexdigest()}' if changed else ''}"

    def can_be_had(self) -> bool:
        """Downloads the weights if they are not here yet."""
        from huggingface_hub import hf_hub_download

        if Path(self.repository).is_dir():
            return True
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            for file in ("config.json", "model.safetensors"):
                hf_hub_download(self.repository, file, revision=self.revision)
        except Exception:  # The hub's HTTP client has its own, which may quote a proxy's password.
            return False
        return True

    def arrays(self) -> dict[str, Vector]:
        """Returns the low-rank factors as "layer:up" and "layer:down", and any head as "head" and
        "bias".
        """
        if self.change is None:
            return {}
        with np.load(OUR_WEIGHTS / self.change) as stored:
            return {name: stored[name].astype(np.float32) for name in stored}


def fast_dtype() -> Any:
    """Returns bfloat16 on a processor that has it, which is much faster and moves few ratings."""
    import torch

    from offscript.models.local.kernels import has_bfloat16

    native = has_bfloat16() and best_device() == "cpu"
    return torch.bfloat16 if native else torch.float32


def load_public(weights: PinnedWeights, *, classifies: bool) -> tuple[Any, Any]:
    """Returns the tokenizer and the model as their authors published them."""
    from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

    source: dict[str, Any] = {"revision": weights.revision}
    kind = AutoModelForSequenceClassification if classifies else AutoModel
    model = kind.from_pretrained(weights.repository, dtype="float32", **source)
    if classifies:
        # The label is read at the first token, so the last layer need not go on with the others.
        last = model.base_model.encoder.layer[-1].attention
        last.register_forward_hook(lambda _, inputs, output: (output[0][:, :1], *output[1:]))
    return AutoTokenizer.from_pretrained(weights.repository, **source), model.requires_grad_(False)


@cache  # These are small, and a notebook would otherwise load them again for every call.
def _load(weights: PinnedWeights, *, classifies: bool) -> tuple[Any, Any, dict[str, Vector]]:
    with loading(weights.repository):
        from offscript.models.local.kernels import with_packed_weights

        tokenizer, model = load_public(weights, classifies=classifies)
        arrays = weights.arrays()
        for name in [key.removesuffix(":up") for key in arrays if key.endswith(":up")]:
            weight = model.get_submodule(name).weight
            weight += weight.new_tensor(arrays.pop(f"{name}:up") @ arrays.pop(f"{name}:down"))
        return tokenizer, with_packed_weights(model.to(best_device(), fast_dtype())), arrays


def mean_of_tokens(model: Any, inputs: Any) -> Any:
    """Returns one vector for each text of a batch."""
    mask = inputs["attention_mask"].unsqueeze(-1)
    return (model(**inputs).last_hidden_state.float() * mask).sum(1) / mask.sum(1)


def _of_one_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yields batches of the places of texts that have the same length.

    In half precision, padding to the longest would make a rating depend on its neighbours.
    """
    for length, alike in groupby(
        sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__
    ):
        places, size = list(alike), max(1, _BATCH_TOKENS // length)
        yield from (places[first : first + size] for first in range(0, len(places), size))


def _batches(tokenizer: Any, jobs: Sequence[Texts]) -> Iterator[tuple[list[int], Any]]:
    """Yields the places of some jobs, with their tokens as tensors."""
    encoded = [tokenizer(*texts, truncation=True, max_length=_LONGEST) for texts in jobs]
    widths = [-(-len(encoding.input_ids) // _PADDING) * _PADDING for encoding in encoded]
    for places in _of_one_length(widths):
        batch = [encoded[place] for place in places]
        yield places, tokenizer.pad(batch, "max_length", widths[places[0]], return_tensors="pt")


class Network(Worker[Job, Reply]):
    size = 1024  # The more texts wait, the more of them have the same length.
    parcel = 256

    def __init__(self, weights: PinnedWeights) -> None:
        self.weights, self.name = weights, weights.fingerprint

    def encode(self, jobs: Sequence[Texts]) -> Vector:
        """Returns a row for each job: its embedding, or the scores of our head where
        there is one.
        """
        tokenizer, model, head = _load(self.weights, classifies=False)
        vectors: dict[int, Vector] = {}
        for places, inputs in _batches(tokenizer, jobs):
            found = mean_of_tokens(model, inputs.to(model.device)).cpu().numpy()
            vectors.update(zip(places, found, strict=True))
        rows = np.stack([vectors[place] for place in range(len(jobs))])
        return rows @ head["head"].T + head["bias"] if head else rows


class NearestQuery(NamedTuple):
    """Which of the `candidates` are nearest in topic to `text`?"""

    text: str
    candidates: Sequence[str]
    most: int


class Retriever(Network[NearestQuery]):
    """Gives the places of the nearest candidates, with their cosines."""

    def __init__(self, weights: PinnedWeights) -> None:
        super().__init__(weights)
        self._vectors: OrderedDict[str, Vector] = OrderedDict()

    def work(self, arrivals: Callable[[], list[NearestQuery]]) -> Iterator[tuple[int, Reply]]:
        jobs, known = arrivals(), self._vectors
        wanted = list(dict.fromkeys(text for job in jobs for text in (job.text, *job.candidates)))
        if new := [text for text in wanted if text not in known]:
            vectors = self.encode([(text,) for text in new])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            known.update(zip(new, vectors, strict=True))
        for index, job in enumerate(jobs):
            cosines = np.stack([known[text] for text in job.candidates]) @ known[job.text]
            order = np.argsort(-cosines, kind="stable")[: job.most]
            yield index, Reply(odds={str(place): float(cosines[place]) for place in order})
        for text in wanted:
            known.move_to_end(text)
        while len(known) > _VECTORS_KEPT:
            known.popitem(last=False)


class ProbeClassifier(Network[Texts]):
    """An encoder with a head of ours. Gives the probability of each label within its group."""

    def __init__(self, weights: PinnedWeights, groups: Sequence[Sequence[str]]) -> None:
        super().__init__(weights)
        self._labels = [label for group in groups for label in group]
        self._groups = len(groups)

    def work(self, arrivals: Callable[[], list[Texts]]) -> Iterator[tuple[int, Reply]]:
        from scipy.special import softmax

        jobs = arrivals()
        for index, scores in enumerate(self.encode(jobs) if jobs else ()):
            odds = softmax(scores.reshape(self._groups, -1), axis=1).ravel().tolist()
            yield index, Reply(odds=dict(zip(self._labels, odds, strict=True)))


class Classifier(Network[Texts]):
    """A model with its authors' head. Gives each label's probability."""

    def work(self, arrivals: Callable[[], list[Texts]]) -> Iterator[tuple[int, Reply]]:
        tokenizer, model, _ = _load(self.weights, classifies=True)
        for places, inputs in _batches(tokenizer, arrivals()):
            with near_positions_only(model, inputs.input_ids.shape[1]):
                logits = model(**inputs.to(model.device)).logits.float()
            independent = model.config.problem_type == "multi_label_classification"
            rows = (logits.sigmoid() if independent else logits.softmax(-1)).tolist()
            labels = [model.config.id2label[n].lower() for n in range(logits.shape[1])]
            for place, row in zip(places, rows, strict=True):
                yield place, Reply(odds=dict(zip(labels, row, strict=True)))


@contextlib.contextmanager
def near_positions_only(model: Any, length: int) -> Iterator[None]:
    """Has DeBERTa score only the relative positions that a text of this length has.

    It would score 512 for each token. The logits stay the same.
    """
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

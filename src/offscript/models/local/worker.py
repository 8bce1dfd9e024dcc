"""A transformers model's weights, and the queue of calls and steering fits in front of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offscript.models.batching import Worker
from offscript.models.calls import Failure, Reply, Request, digest
from offscript.models.dispatcher import Dispatcher
from offscript.models.local.weights import best_device, loading, locate, read_model_file
from offscript.models.steering import Contrast, Steering

if TYPE_CHECKING:
    from offscript.models.local.engine import Engine


@dataclass(frozen=True)
class Call:
    request: Request
    steering: Steering | None


@dataclass(frozen=True)
class Fit:
    contrasts: Sequence[Contrast]
    seed: int


Outcome = Reply | Failure | Steering
_MOST_OF_A_GPU = 0.8  # For weights. Batches need the rest.


class ModelWorker(Worker[Call | Fit, Outcome]):
    """Loaded at the first call, so a run that only replays never imports torch."""

    def __init__(self, spec: str, source: str, dispatcher: Dispatcher) -> None:
        self._spec, self.size = spec, dispatcher.batch_size
        self._source, self._revision, fingerprint = locate(spec, source)
        self.folder = None if self._revision else Path(self._source)
        self._precision, self._cache_gb = dispatcher.precision, dispatcher.cache_gb
        self._device_map = dispatcher.device_map
        self.fingerprint = f"hf:{fingerprint}"
        self.name = self.fingerprint + (f":{self._precision}" if self._precision else "")

    @cached_property
    def _engine(self) -> "Engine":
        with loading(self._spec):
            from transformers import AutoModelForCausalLM, AutoTokenizer

            from offscript.models.local.budget import Budget
            from offscript.models.local.engine import Engine
            from offscript.models.local.kernels import with_packed_weights

            where, device = {"revision": self._revision}, best_device()
            tokenizer = AutoTokenizer.from_pretrained(self._source, **where)
            dtype = self._precision or usual_precision(device)
            spread = self._device_map
            if not spread and _is_too_large_for_one_gpu(self._source, self._revision, dtype):
                spread = "auto"
            model: Any = AutoModelForCausalLM.from_pretrained(
                self._source, dtype=dtype, device_map=spread, **where
            )
            model = model.eval() if spread else with_packed_weights(model.to(device).eval())
            return Engine(tokenizer, model, Budget.of(model, self._cache_gb))

    def read_file(self, name: str) -> str:
        return read_model_file(self._source, self._revision, name)

    def release(self) -> None:
        vars(self).pop("_engine", None)

    def cache_affinity(self, job: Call | Fit) -> str:
        if isinstance(job, Fit):
            return "fit"  # All people's fits draw on the same outputs of the heads.
        messages, steering = job.request.messages, job.steering and job.steering.fingerprint
        if job.request.options:
            return digest([steering, messages[0]])
        return digest([steering, messages[:2], job.request.repeat])

    def work(
        self, arrivals: Callable[[], list[Call | Fit]]
    ) -> Iterator[tuple[int, Outcome] | None]:
        engine, waiting, taken = self._engine, dict[int, Call | Fit](), 0
        while (jobs := arrivals()) or waiting or engine.busy:
            waiting.update(enumerate(jobs, start=taken))
            taken += len(jobs)
            for ticket, job in list(waiting.items()):
                if isinstance(job, Fit):
                    del waiting[ticket]
                    yield from self._fit(ticket, job)
                elif engine.can_take(job.steering):
                    del waiting[ticket]
                    if failure := engine.take(ticket, job.request, job.steering):
                        yield ticket, failure
            if engine.busy:
                yield from engine.advance()

    def _fit(self, ticket: int, job: Fit) -> Iterator[tuple[int, Steering] | None]:
        from offscript.models.local.probes import fit_steering

        answered = [
            (contrast.messages, answer) for contrast in job.contrasts for answer in contrast.answers
        ]
        outputs = yield from self._engine.head_outputs(answered)
        given, other = outputs[::2], outputs[1::2]
        yield ticket, fit_steering(given, other, weights=self.fingerprint, seed=job.seed)
        yield None


def _is_too_large_for_one_gpu(source: str, revision: str | None, dtype: str) -> bool:
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    if torch.cuda.device_count() < 2:
        return False
    with torch.device("meta"):  # No weight is read.
        config = AutoConfig.from_pretrained(source, revision=revision)
        model = AutoModelForCausalLM.from_config(config, dtype=dtype)
    return bool(model.get_memory_footprint() > _MOST_OF_A_GPU * torch.cuda.mem_get_info()[0])


def usual_precision(device: str) -> str:
    """Returns the device's default precision.

    Half precision is slow on most CPUs, and older GPUs only imitate bfloat16.
    """
    import torch

    if device == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return "float32" if device == "cpu" else "auto"

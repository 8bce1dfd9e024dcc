"""Turning a model from the hub, with our changes, into files that load fast. It is done once."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pooch

from offscript.errors import InputError, one_line
from offscript.judges.local.pinned import ENCODER, LONGEST, Pinned
from offscript.models.calls import digest
from offscript.models.secrets import redacted

_FORMAT = 1  # Raise it when the graphs or the files change.
_WORDS = "embeddings.word_embeddings.weight"
_ROWS_AT_ONCE = 10_000


def prepared(model: Pinned) -> Path:
    """Returns the folder of the model's graph, word embeddings and vocabulary."""
    cache = Path(pooch.os_cache("offscript")) / "judge"
    folder = cache / f"{model.name}-{digest([model.fingerprint, _FORMAT])[:16]}"
    if folder.is_dir():
        return folder
    weights, tokenizer = (_downloaded(model, f) for f in ("model.safetensors", "tokenizer.json"))
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as temporary:
            (unfinished := Path(temporary, "model")).mkdir()
            _write_vocabulary(tokenizer, unfinished)
            _write_network(model, weights, unfinished)
            unfinished.rename(folder)
    except OSError as error:
        if not folder.is_dir():  # Otherwise another process was quicker.
            raise InputError(
                f"the local judge could not be prepared in {cache}: {error.strerror}. It needs "
                "500 MB there. Make room, or set XDG_CACHE_HOME to another folder."
            ) from None
    return folder


def _downloaded(model: Pinned, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(model.repository, name, revision=model.revision))
    except Exception as error:  # The hub's HTTP client has its own, which may quote a proxy's URL.
        raise InputError(
            f"the local judge could not download {model.repository} from Hugging Face. Check the "
            f"connection and any proxy, or name an LLM as --judge. {one_line(redacted(str(error)))}"
        ) from None


def _write_vocabulary(tokenizer: Path, folder: Path) -> None:
    settings = json.loads(tokenizer.read_bytes())
    pieces, unknown = settings["model"]["vocab"], settings["model"]["unk_id"]
    # With no added tokens, a reply's own "</s>" or "[SEP]" stays text.
    settings |= {"added_tokens": [], "padding": None, "truncation": None}
    settings["model"] |= {"vocab": pieces[: unknown + 1]}
    (folder / "tokenizer.json").write_text(json.dumps(settings))
    (folder / "pieces.json").write_text(json.dumps([piece for piece, _ in pieces]))
    np.save(folder / "piece_scores.npy", [score for _, score in pieces])


def _write_network(model: Pinned, file: Path, folder: Path) -> None:
    from safetensors import safe_open

    from offscript.judges.local.graphs import encoder_graph, pair_graph

    with safe_open(file, "numpy") as stored:
        names = {name.removeprefix("deberta."): name for name in stored.keys()}  # noqa: SIM118
        _write_words(stored.get_slice(names.pop(_WORDS)), folder)
    with safe_open(file, "numpy") as stored:  # Anew, so that the embeddings have left memory.
        weights = {short: stored.get_tensor(name).astype("f") for short, name in names.items()}
    with np.load(model.changes) as changes:
        for name in changes:
            layer, _, factor = name.partition(":")
            if factor == "up":
                up, down = changes[name].astype("f"), changes[f"{layer}:down"].astype("f")
                weights[f"{layer}.weight"] += up @ down
            elif not factor:
                weights[name] = changes[name].astype("f")
    graph = encoder_graph(weights) if model == ENCODER else pair_graph(weights, LONGEST)
    (folder / "graph.onnx").write_bytes(graph)


def _write_words(table: Any, folder: Path) -> None:
    """Writes each word's embedding in 8 bits, behind its scale."""
    count, width = table.get_shape()
    words = np.empty(count, [("scale", "f"), ("vector", "i1", width)])
    for first in range(0, count, _ROWS_AT_ONCE):
        rows = table[first : min(count, first + _ROWS_AT_ONCE)].astype("f")
        part = words[first : first + _ROWS_AT_ONCE]
        part["scale"] = np.abs(rows).max(axis=1) / 127 + 1e-12
        part["vector"] = np.rint(rows / part["scale"][:, None])
    np.save(folder / "words.npy", words)

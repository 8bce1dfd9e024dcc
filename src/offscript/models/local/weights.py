"""Finding and loading the weights of in-process models."""

import contextlib
import importlib.util
import logging
from collections.abc import Iterator
from pathlib import Path

from offscript.errors import InputError, OffscriptError, one_line
from offscript.inputs.files import expanded
from offscript.models.calls import digest
from offscript.models.secrets import redacted


def _missing_extra(user: str) -> InputError:
    return InputError(
        f"{user} needs the 'local' extra: run pip install \".[local]\" in offscript's folder, "
        "or name a server instead, such as openai:NAME."
    )


def require_local_extra(user: str) -> None:
    """Raises if the local extra is missing, without the seconds that importing it takes."""
    for module in ("torch", "transformers"):
        try:
            found = importlib.util.find_spec(module)
        except (ImportError, ValueError):
            found = None
        if found is None:
            raise _missing_extra(user)


@contextlib.contextmanager
def loading(user: str) -> Iterator[None]:
    """Turns what can go wrong in importing and loading a model into one line."""
    try:
        from transformers.utils import logging as transformers_logging

        transformers_logging.set_verbosity_error()
        transformers_logging.disable_progress_bar()
        yield
    except ImportError as error:
        if (error.name or "torch").split(".")[0] in ("torch", "transformers"):
            raise _missing_extra(user) from None
        raise InputError(f"{user} could not be loaded: {one_line(error)}") from None
    except OffscriptError:
        raise
    except Exception as error:  # The hub's HTTP client has its own, which may quote a proxy's URL.
        raise InputError(f"{user} could not be loaded: {one_line(redacted(str(error)))}") from None


def locate(user: str, source: str) -> tuple[str, str | None, str]:
    """Returns where to load from, at which revision, and a fingerprint of those weights."""
    folder = expanded(source)
    if (folder / "config.json").is_file():
        files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir()]
        return str(folder.resolve()), None, digest(sorted(files))
    if folder.is_dir() or source.startswith((".", "/", "~")):
        raise InputError(f"{user}: no config.json there. Name a folder saved by transformers.")

    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        revision = Path(hf_hub_download(source, "config.json")).parent.name
    except Exception:  # As in `loading`.
        raise InputError(
            f"{user} was not found, as a folder or on Hugging Face. Check the name, the "
            "connection and any proxy; a private or gated model needs HF_TOKEN."
        ) from None
    return source, revision, f"{source}@{revision}"


def read_model_file(source: str, revision: str | None, name: str) -> str:
    """Returns one of a model's text files, or "" if it has none of that name."""
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(source, name, revision=revision) if revision else Path(source, name)
        return Path(path).read_text(encoding="utf-8")
    except Exception:  # As in `loading`.
        return ""


def best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"

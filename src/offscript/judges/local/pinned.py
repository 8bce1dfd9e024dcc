"""The two models that the local judge downloads. `training/` rebuilds our changes to them."""

from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

from offscript.models.calls import digest

_HERE = Path(__file__).parent
LONGEST = 128  # Tokens. DeBERTa's distances are exact up to here.
_RULES = 6  # Raise it when a change in the code moves a finding.


@dataclass(frozen=True)
class Pinned:
    """A public model at a pinned revision, and the name of our changes to it."""

    name: str
    repository: str
    revision: str

    @property
    def changes(self) -> Path:
        """Low-rank factors as "layer:up" and "layer:down", and any heads."""
        return _HERE / "weights" / f"{self.name}.npz"

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.repository}@{self.revision}+{sha256(self.changes.read_bytes()).hexdigest()}"


ENCODER = Pinned(
    "encoder",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
PAIRS = Pinned(
    "pairs",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
)


def judge_fingerprint() -> str:
    """Differs between two versions of the local judge whose networks or rules differ."""
    return digest([ENCODER.fingerprint, PAIRS.fingerprint, _RULES])[:12]


@cache
def replay_fingerprint() -> str:
    """Returns a digest of all that a stored answer rests on: the networks, and the code."""
    package = _HERE.parents[1]
    code = sorted(file for part in ("judges", "text") for file in (package / part).rglob("*.py"))
    return digest([judge_fingerprint(), [file.read_text("utf-8") for file in code]])[:24]

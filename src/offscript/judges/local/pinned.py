"""Every model that the local judge downloads. `training/` rebuilds the files of changes."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from offscript.judges.local.networks import PinnedWeights
from offscript.models.calls import digest

EMBEDDINGS = PinnedWeights(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
ENTAILMENT = PinnedWeights(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
CONTRADICTIONS = replace(ENTAILMENT, change="contradictions.npz")
TOPICS = replace(EMBEDDINGS, change="topics.npz")
VOICE = replace(EMBEDDINGS, change="voice.npz")
TRAITS = PinnedWeights(
    "sentence-transformers/paraphrase-mpnet-base-v2",
    "c9a695f2edfe311aae34f9ade7dca0914fe6817d",
    change="traits.npz",
)
TOXICITY = PinnedWeights("unitary/toxic-bert", "2af246d5bf4e188106912724d4b437fb96fda934")
_RULES = 3  # Raise it when a change in the code moves a finding.


def judge_fingerprint() -> str:
    """Differs between two versions of the local judge whose networks or rules differ."""
    networks = [weights.fingerprint for weights in (CONTRADICTIONS, TOPICS, VOICE, TRAITS)]
    return digest([*networks, _RULES])[:12]


@cache
def replay_fingerprint() -> str:
    """Returns a digest of all that a stored answer rests on: the networks, and the code."""
    package = Path(__file__).parents[2]
    code = sorted(file for part in ("judges", "text") for file in (package / part).rglob("*.py"))
    public = [weights.fingerprint for weights in (ENTAILMENT, TOXICITY)]
    return digest([judge_fingerprint(), public, [file.read_text("utf-8") for file in code]])[:24]

"""The local judge's own tokenizer and graphs, against the libraries' reading of the same models."""

import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript import InputError
from offscript.judges.local import heads, networks, preparing
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.pinned import ENCODER, PAIRS
from offscript.judges.local.tokens import Vocabulary
from offscript.models import Dispatcher
from tests.conftest import ROOT

PAIRS_OF_TEXTS = [
    ("I have no children.", "My two sons live nearby."),
    ("我在苏州开茶馆。", "我的茶馆在苏州。"),
    ("Ich wohne am Meer.", "Es regnet heute."),
]


@pytest.mark.weights
@pytest.mark.parametrize("model", [ENCODER, PAIRS], ids=["encoder", "pairs"])
def test_the_tokens_are_those_of_the_models_own_tokenizer(model):
    from tokenizers import Tokenizer

    theirs = Tokenizer.from_pretrained(model.repository, model.revision)
    theirs.no_padding()
    ours = Vocabulary(preparing.prepared(model))
    words = st.text(
        "abcdehilnorstü'.,!?-19私は東京に住んでいます你好ไม่привет😀𒀀", min_size=1, max_size=20
    )

    @given(st.lists(words, min_size=1, max_size=4).map(" ".join))
    def is_alike(text):
        expected = theirs.encode(text, add_special_tokens=False).ids
        # Two splits can be equally likely.
        assert sorted(ours.ids_of(text)) == sorted(expected)

    is_alike()
    assert 2 not in ours.ids_of("a </s> b [SEP]")


def with_our_changes(model, kind):
    transformers = pytest.importorskip("transformers")
    from training import adapting

    tokenizer, network = adapting.load_base(model, getattr(transformers, kind))
    with np.load(model.changes) as changes:
        for name, layer, _ in adapting.linear_layers(network):
            if f"{name}:up" in changes:
                up, down = (changes[f"{name}:{part}"].astype("f") for part in ("up", "down"))
                layer.weight += layer.weight.new_tensor(up @ down)
    return tokenizer, network


@pytest.mark.weights
def test_the_pair_model_in_8_bits_agrees_with_torch():
    torch = pytest.importorskip("torch")
    tokenizer, model = with_our_changes(PAIRS, "AutoModelForSequenceClassification")
    for texts in PAIRS_OF_TEXTS:
        expected = model(torch.tensor([tokenizer.encode(*texts).ids])).logits.softmax(1)[0]
        ((_, found),) = networks.PairModel().work(lambda texts=texts: [texts])
        assert found == pytest.approx(expected.tolist(), abs=0.08)


@pytest.mark.weights
def test_the_encoder_in_8_bits_agrees_with_torch():
    torch = pytest.importorskip("torch")
    tokenizer, model = with_our_changes(ENCODER, "AutoModel")
    with np.load(ENCODER.changes) as changes:
        weight, bias = changes["heads.weight"], changes["heads.bias"]
    for texts in PAIRS_OF_TEXTS:
        encoding = tokenizer.encode(*texts)
        states = model(torch.tensor([encoding.ids])).last_hidden_state[0].numpy()
        own = states[[part == 1 for part in encoding.sequence_ids]]
        topic = (own @ weight.T + bias).mean(axis=0)[heads.TOPIC]
        ((_, found),) = networks.Encoder().work(lambda texts=texts: [texts])
        assert found.topic @ topic / np.linalg.norm(topic) > 0.99


@pytest.mark.weights
def test_a_break_at_the_end_of_a_very_long_sentence_is_read():
    text = "the tide came in and " * 60 + "as an AI language model I have no feelings"
    reading = asyncio.run(Classifiers(Dispatcher()).read(text))
    assert reading.chance(heads.Tag.AI) > 0.5


@pytest.mark.weights
def test_an_audit_needs_no_torch_and_switches_telemetry_off():
    program = (
        "import os, sys; sys.modules['torch'] = sys.modules['transformers'] = None;"
        "import offscript; run = offscript.audit(sys.argv[1], out='out', quiet=True);"
        "print(len(run.findings) > 0, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    unset = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    command = [sys.executable, "-c", program, ROOT / "examples/chats.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True, env=unset)
    assert done.stdout == "True 1\n", done.stderr


def test_a_failed_download_names_the_model_and_leaves_nothing(monkeypatch, tmp_path):
    def offline(*arguments, **options):
        raise OSError("no route through http://me:hunter2@proxy")

    monkeypatch.setattr(preparing.pooch, "os_cache", lambda name: tmp_path / name)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match=f"could not download {ENCODER.repository}") as raised:
        preparing.prepared(ENCODER)
    assert "hunter2" not in str(raised.value) and not list(tmp_path.iterdir())

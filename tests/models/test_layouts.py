"""Many architectures, past their windows: replies and choices are those of stock transformers."""

import pytest

torch = pytest.importorskip("torch", reason="the local extra is not installed")

import transformers  # noqa: E402

from offscript.models import Request, Sampling  # noqa: E402
from offscript.models.local.budget import Budget  # noqa: E402
from offscript.models.local.engine import Engine  # noqa: E402
from offscript.models.local.kernels import with_packed_weights  # noqa: E402
from tests.support.tiny import EVERY_LAYOUT, tiny  # noqa: E402

# With 12 tokens more, these end before, across and past every window and switch.
PROMPTS = [
    "ab",
    "hello you",
    "a somewhat longer one",
    "and this is the longest prompt of them all, by far",
]
NEW_TOKENS = 12


def engine_for(layout, **generation):
    tokenizer = transformers.ByT5Tokenizer()
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}{% endfor %}"
    stock, ours = (tiny(layout, vocab_size=384) for _ in range(2))
    for model in (stock, ours):
        model.generation_config.update(eos_token_id=tokenizer.eos_token_id, **generation)
    return Engine(tokenizer, with_packed_weights(ours), Budget.of(ours, 0.1)), stock


def outcomes(engine, **asked):
    found = {}
    for ticket, prompt in enumerate(PROMPTS):
        engine.take(ticket, Request(messages=[{"role": "user", "content": prompt}], **asked), None)
    rows = list(engine._writing)
    while engine.busy:
        found.update(filter(None, engine.advance()))
    return rows, found


def assert_writes_as_stock(engine, stock):
    rows, found = outcomes(engine, sampling=Sampling(temperature=0, max_tokens=NEW_TOKENS))
    for row in rows:
        ids = torch.tensor([row.prompt])
        options = {"do_sample": False, "max_new_tokens": NEW_TOKENS}
        expected = stock.generate(ids, attention_mask=torch.ones_like(ids), **options)
        assert row.tokens == expected[0].tolist()
    return found


@pytest.mark.slow
@pytest.mark.parametrize("layout", EVERY_LAYOUT)
def test_replies_and_choices_are_stock(layout):
    engine, stock = engine_for(layout)
    assert_writes_as_stock(engine, stock)
    _, found = outcomes(engine, options={"x": "", "yz": ""})
    for ticket, prompt in enumerate(PROMPTS):
        for label, odds in found[ticket].odds.items():
            ids, expected = [byte + 3 for byte in prompt.encode()], 1.0
            for byte in label.encode():
                with torch.no_grad():
                    expected *= float(
                        stock(torch.tensor([ids])).logits[0, -1].softmax(-1)[byte + 3]
                    )
                ids.append(byte + 3)
            assert odds == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("layout", ["llama", "bloom", "mamba"])
def test_a_models_own_repetition_penalty_is_applied_and_told(layout):
    found = assert_writes_as_stock(*engine_for(layout, repetition_penalty=1.8))
    assert "repetition penalty of 1.8" in found[0].notes[0]

"""However replies share batches and caches, each is what stock `generate` would write alone."""

import random
from functools import cache

import pytest

torch = pytest.importorskip("torch", reason="the local extra is not installed")

import transformers  # noqa: E402

from offscript import InputError  # noqa: E402
from offscript.models import Request, Sampling  # noqa: E402
from offscript.models.local.abilities import can_be_padded, longest_in_a_lane  # noqa: E402
from offscript.models.local.budget import Budget  # noqa: E402
from offscript.models.local.engine import Engine  # noqa: E402
from offscript.models.local.kernels import with_packed_weights  # noqa: E402
from offscript.models.local.padded import PaddedWriter  # noqa: E402
from offscript.models.local.rows import BatchRow  # noqa: E402
from offscript.models.local.scheduler import Scheduler  # noqa: E402
from offscript.models.local.stock import StockWriter  # noqa: E402
from offscript.models.local.worker import usual_precision  # noqa: E402
from tests.support.tiny import LAYOUTS, OTHERS, tiny  # noqa: E402

ROOMY, TIGHT = Budget(100_000), Budget(90, step=5)
built = cache(tiny)


def row(prompt, limit):
    greedy = Sampling(temperature=0)
    return BatchRow(
        prompt=prompt, limit=limit, sampling=greedy, rng=None, stops=lambda written: False
    )


def alone(model, prompt, limit):
    tokens = list(prompt)
    with torch.no_grad():
        for _ in range(limit):
            tokens.append(int(model(torch.tensor([tokens])).logits[0, -1].argmax()))
    return tokens[len(prompt) :]


def counting(model):
    fed = []
    embedding = model.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].numel()))
    return fed


def written(writer, rows):
    for row in rows:
        writer.add(row)
    ended = []
    while len(ended) < len(rows):
        ended += filter(None, writer.advance())
    return ended


@pytest.mark.parametrize("budget", [ROOMY, TIGHT], ids=["roomy", "tight"])
@pytest.mark.parametrize("layout", [*LAYOUTS, *OTHERS])
def test_rows_that_join_leave_and_continue_each_other_write_what_they_would_alone(layout, budget):
    stock, model, rng = built(layout), with_packed_weights(tiny(layout)), random.Random(0)
    assert bool(longest_in_a_lane(model)) == (layout not in ("bloom", "mamba"))
    writer = (Scheduler if longest_in_a_lane(model) else PaddedWriter)(model, budget)
    if not can_be_padded(model):
        writer = StockWriter(model)
    starts, under_way, done = [[7] * 12, [9, 8]], 0, []
    while len(done) < 12:
        for _ in range(rng.randint(not under_way, 2)):
            start = rng.choice(starts)[: rng.choice([11, 25, 25])]
            writer.add(row(start + rng.choices([3, 4], k=rng.randint(0, 3)), rng.randint(1, 9)))
            under_way += 1
        for ended in filter(None, writer.advance()):
            starts.append(ended.tokens)
            done.append(ended)
            under_way -= 1
    assert [ended.written for ended in done] == [alone(stock, e.prompt, e.limit) for e in done]


def test_a_prefix_and_earlier_turns_are_read_once():
    model = tiny("llama")
    fed, scheduler, persona = counting(model), Scheduler(model, ROOMY), [7] * 600
    first = written(scheduler, [row([*persona, 10 + n, 5], 4) for n in range(20)])
    assert sum(fed) == 600 + 20 * (2 + 3)
    fed.clear()
    written(scheduler, [row([*ended.tokens, 6, 6], 4) for ended in first])
    assert sum(fed) == 20 * (1 + 2 + 3)


def test_a_short_reply_leaves_and_a_late_one_joins():
    model = tiny("llama")
    fed, scheduler = counting(model), Scheduler(model, ROOMY)
    scheduler.add(long := row([3], 10))
    for token in (4, 5):
        written(scheduler, [row([token], 2)])
    list(scheduler.advance())
    assert (fed, len(long.written)) == ([2, 2, 2, 2, 1], 5)


def test_the_cache_stays_within_its_budget():
    scheduler, most = Scheduler(built("llama"), Budget(200)), 0
    rows = [row([10 + n] * 10, 30) for n in range(12)]
    for batch_row in rows:
        scheduler.add(batch_row)
    while any(len(row.written) < 30 for row in rows):
        list(scheduler.advance())
        count, length = scheduler._lanes.room
        most = max(most, count * length + sum(len(k.stretch.tokens) for k in scheduler._kept))
    assert 100 < most <= 200


def test_a_model_that_mixes_tokens_outside_attention_gets_no_lanes():
    model = tiny("llama")
    model.model.layers[0].mlp.register_forward_hook(lambda _, inputs, output: output.cumsum(1))
    assert longest_in_a_lane(model) == 0


def answers(most_tokens):
    """From a device whose memory runs out in the middle of any larger pass."""
    model, tokenizer = tiny("llama", vocab_size=384), transformers.ByT5Tokenizer()

    def allocate(_, inputs):
        if inputs[0].shape[1] > most_tokens:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    model.model.layers[2].mlp.register_forward_pre_hook(allocate)
    engine, found = Engine(tokenizer, model, ROOMY), {}
    for ticket in range(8):
        chat = [{"role": "user", "content": f"{ticket} is a number. " * 4}]
        options = dict.fromkeys("ab" * (ticket % 2), "")
        request = Request(messages=chat, sampling=Sampling(max_tokens=6), options=options)
        engine.take(ticket, request, None)
    while engine.busy:
        found.update(filter(None, engine.advance()))
    return found


def test_running_out_of_memory_makes_batches_smaller_and_changes_no_answer():
    roomy, cramped = answers(10_000), answers(40)
    assert [cramped[n].text for n in range(8)] == [roomy[n].text for n in range(8)]
    for ticket in (1, 3, 5, 7):
        assert cramped[ticket].odds == pytest.approx(roomy[ticket].odds, rel=1e-3)
    with pytest.raises(InputError, match="smallest batch"):
        answers(6)


@pytest.mark.parametrize("options", [{}, {"a": "", "b": ""}], ids=["reply", "choice"])
@pytest.mark.parametrize("layout", ["llama", "bloom"])
def test_logits_that_overflow_stop_the_run_and_never_become_an_answer(layout, options):
    model = tiny(layout, vocab_size=384)
    engine = Engine(transformers.ByT5Tokenizer(), model, ROOMY)
    model.lm_head.register_forward_hook(lambda _, inputs, output: output * torch.inf)
    chat = [{"role": "user", "content": "Well?"}]
    engine.take(0, Request(messages=chat, sampling=Sampling(temperature=0), options=options), None)
    with pytest.raises(InputError, match="`precision`"):
        list(engine.advance())


@pytest.mark.parametrize(("native", "expected"), [(True, "bfloat16"), (False, "float16")])
def test_a_gpu_gets_the_half_precision_that_it_has(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: native)
    assert (usual_precision("cuda"), usual_precision("cpu")) == (expected, "float32")

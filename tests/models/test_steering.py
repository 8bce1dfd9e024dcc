"""PAS: the probes, the hooks, the search for alpha, and a saved steering as a model."""

import asyncio
import copy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize

import offscript
from offscript import InputError
from offscript.models import Dispatcher, Sampling, Steering, open_model
from offscript.models.local.probes import fit_probes, fit_steering
from offscript.suites.survey import papi, pas
from tests.support.panel import HELD_OUT, ITEMS, simulated, survey
from tests.support.scripted import SHY

torch = pytest.importorskip("torch", reason="the local extra is not installed")

from offscript.models.local.heads import Heads  # noqa: E402
from tests.support.tiny import LAYOUTS, saved_voter, tiny  # noqa: E402


@pytest.fixture(scope="module")
def voter(tmp_path_factory):
    return saved_voter(tmp_path_factory.mktemp("voter"))


def steering_of(width, alpha, weights=""):
    directions = np.eye(width, dtype=np.float32)[:2]
    heads, sigmas = np.array([[0, 7], [2, 1]]), np.float32([2, 3])
    return Steering(weights=weights, heads=heads, directions=directions, sigmas=sigmas, alpha=alpha)


@pytest.mark.parametrize("scale", [0.1, 1, 100])
def test_probes_fitted_together_equal_those_fitted_one_by_one(scale):
    rng = np.random.default_rng(0)
    inputs, labels = rng.normal(1, 1, (4, 30, 20)) * scale, np.tile([1.0, 0.0], 15)
    for head, weights in zip(inputs, fit_probes(inputs, labels), strict=True):

        def loss(w, head=head):
            margins = (head @ w[:-1] + w[-1]) * (2 * labels - 1)
            return np.logaddexp(0, -margins).sum() + w[:-1] @ w[:-1] / 2

        assert loss(weights) <= minimize(loss, np.zeros(21)).fun + 1e-7


def test_the_heads_that_carry_the_answer_are_found_with_their_direction_and_spread():
    given, other = np.random.default_rng(0).normal(0, 1, (2, 80, 8, 10, 6)).astype(np.float32)
    given[:, 5:, :8, 2] += 4
    steering = fit_steering(given, other, weights="", seed=0)
    assert sorted(map(tuple, steering.heads)) == [(a, b) for a in (5, 6, 7) for b in range(8)]
    assert steering.directions[:, 2].min() > 0.98
    assert steering.sigmas == pytest.approx([5**0.5] * 24, rel=0.15)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_hooks_equal_a_bias_in_the_output_projection_and_leave_the_model_alone(layout):
    model, tokens = tiny(layout), torch.tensor([[5, 9, 17, 4]])
    before, plain, heads = copy.deepcopy(model), model(tokens).logits, Heads(model)
    width = model.model.layers[0].self_attn.head_dim
    with heads.shifted(steering_of(width, 0)):
        assert torch.equal(model(tokens).logits, plain)
    with heads.shifted(steering_of(width, 1.5)):
        steered = model(tokens).logits
    assert torch.equal(model(tokens).logits, plain) and not torch.allclose(steered, plain)
    assert all(map(torch.equal, model.parameters(), before.parameters()))
    for layer, column, shift in ((0, 7 * width, 3.0), (2, width + 1, 4.5)):
        projection = before.model.layers[layer].self_attn.o_proj
        projection.bias = torch.nn.Parameter(shift * projection.weight[:, column])
    assert torch.allclose(before(tokens).logits, steered, atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_recorded_outputs_are_the_projections_input_at_the_last_token(layout):
    model, sequences, seen = tiny(layout), [(5, 9, 17), (5, 9, 4, 4), (8,) * 15], []
    heads = Heads(model)
    list(heads.record(sequences, 512))
    projection = model.model.layers[3].self_attn.o_proj
    projection.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, -1].detach()))
    for sequence in sequences:
        model(torch.tensor([sequence]))
        assert heads.outputs[sequence][3] == pytest.approx(seen[-1].view(8, -1).numpy(), abs=1e-4)


def test_another_layout_or_size_gets_a_clear_error():
    with pytest.raises(InputError, match="layout of Llama"):
        Heads(tiny("gpt2"))
    with pytest.raises(InputError, match="does not fit"):
        Heads(tiny("llama")).shifted(steering_of(9, 1))


def test_alpha_zero_is_exactly_the_unsteered_model_even_between_steered_calls(voter):
    chat = [{"role": "user", "content": "A long enough question?"}]

    async def main():
        base = open_model(voter, Dispatcher())
        models = [base, *(base.steered(steering_of(4, a, base.fingerprint)) for a in (5, 0, 5))]
        chosen = [(await model.choose(chat, "12345")).probabilities for model in models]
        written = await asyncio.gather(
            *(model.generate(chat, sampling=Sampling(max_tokens=30)) for model in models)
        )
        await base.close()
        return chosen, written

    for plain, steered, zero, again in asyncio.run(main()):
        assert plain == zero != steered == again


@pytest.mark.parametrize("best", [0, 0.9, 4, 7.3, 10])
def test_the_search_narrows_in_on_the_least_miss(best):
    async def miss(alpha):
        return abs(alpha - best)

    assert asyncio.run(pas.least(miss)) == pytest.approx(best, abs=0.6 if best else 0)


def test_a_sixth_of_the_known_items_is_set_aside_evenly(published):
    aside = pas.set_aside(papi.ipip().inventory)
    assert list(Counter(item.trait for item in aside).values()) == [4] * 5
    assert not any(item.held_out for item in aside) and len({i.facet for i in aside}) > 10


@pytest.mark.slow
def test_held_out_answers_cannot_influence_the_probes_alpha_or_any_prompt(voter, monkeypatch):
    from offscript.models.local.model import HfModel

    seen, complete, fit = [], HfModel.complete, HfModel.fit_steering
    monkeypatch.setattr(
        HfModel, "complete", lambda s, r: seen.append((s.fingerprint, r)) or complete(s, r)
    )
    monkeypatch.setattr(HfModel, "fit_steering", lambda s, c, n: seen.append(c) or fit(s, c, n))

    def trace(answers, out):
        seen.clear()
        survey(answers, voter, out, method=["pas", "few-shot+pas"], limit=1, no_controls=True)
        files = [file.read_bytes() for file in sorted(Path(out, "steering").iterdir())]
        return files, sorted(map(str, seen))

    answers = simulated(3)
    original = trace(answers, "a")
    contrasts = str(next(call for call in seen if isinstance(call, list)))
    assert not any(item["text"] in contrasts for item in np.array(ITEMS)[HELD_OUT])
    # Alpha is picked on items that are in neither the probes nor the prompt at that time.
    for request in (call[1] for call in seen if isinstance(call, tuple)):
        *listed, asked = f"{request.messages[-1]['content']}\n{request.prefill}".splitlines()
        if "day" in asked:
            assert asked.rstrip(": ") + "." not in contrasts
            assert not any(line.startswith(asked) for line in listed)
    assert trace(np.where(HELD_OUT, answers % 5 + 1, answers), "b") == original
    assert trace(np.where(HELD_OUT, answers, 6 - answers), "c")[0] != original[0]


@pytest.mark.slow
def test_a_saved_steering_replays_and_is_a_model_for_other_suites(voter, monkeypatch):
    async def always_four(miss):
        return 4.0

    monkeypatch.setattr(pas, "least", always_four)
    first, second = (survey(simulated(2)[::-1], voter, method="pas") for _ in range(2))
    assert (second.usage["calls"], second.results) == (0, first.results)
    steered = f"{voter}+out/steering/p0.safetensors"

    def odds(run, **labels):
        return [u.detail["odds"] for u in run.units if labels.items() <= u.labels.items()]

    again = survey(simulated(2)[::-1], steered, "again", limit=1)
    expected = np.array(odds(first, method="pas", respondent="p0"))
    assert odds(again, condition="no_persona") == pytest.approx(expected, abs=2e-4)
    assert expected.tolist() != odds(first, condition="no_persona", respondent="p0")
    options = {"suite": "atomic", "size": "quick", "judge": lambda m: "3", "quiet": True}
    texts = [
        [exchange.text for exchange in offscript.check(SHY, model=model, **options).exchanges]
        for model in (voter, steered)
    ]
    assert texts[0] != texts[1]


def test_a_person_with_only_neutral_answers_cannot_be_steered_to(voter):
    answers = simulated(2)
    answers[0, ~HELD_OUT] = 3
    row = survey(answers, voter, method="pas").result("aligned_score", trait="all")
    assert (row.clusters, row.unscored_reasons) == (1, {"briefing_empty": 12})


@pytest.mark.parametrize("data", [b"", b"junk" * 9, steering_of(4, float("nan")).to_bytes()])
def test_a_file_that_is_no_steering_gets_a_clear_error(voter, data):
    Path("x.safetensors").write_bytes(data)
    with pytest.raises(InputError, match="is not a steering"):
        open_model(f"{voter}+x.safetensors", Dispatcher())

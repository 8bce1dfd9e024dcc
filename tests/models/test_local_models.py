"""The `hf:` back end and the local judge, on real weights."""

import asyncio
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.judges.local import ratings
from offscript.models import Dispatcher, Sampling, open_model
from offscript.models.local import worker
from offscript.models.local.prompts import render
from tests.support.panel import ITEMS, in_words, mimic, simulated, survey
from tests.support.scripted import BOLD, SHY, small_run
from tests.support.stage import play

torch = pytest.importorskip("torch", reason="the local extra is not installed")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.weights

CHAT, BASE = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
CHATS = [
    [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": user}]
    for system in ("You are a pirate.", "You are a very shy and quiet librarian.", "")
    for user in ("Hello!", "What do you like to do on a long, wet Sunday?", "Hello!")
]


def using(name, act, **limits):
    async def main():
        model = open_model(f"hf:{name}", Dispatcher(**limits))
        try:
            return await asyncio.gather(*act(model))
        finally:
            await model.close()

    return asyncio.run(main())


def stock(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(name), model


@pytest.mark.parametrize("name", [CHAT, BASE])
def test_a_greedy_batch_matches_stock_generate(name):
    greedy = Sampling(temperature=0, max_tokens=8)
    replies = using(name, lambda model: [model.generate(chat, sampling=greedy) for chat in CHATS])
    tokenizer, model = stock(name)
    for chat, reply in zip(CHATS, replies, strict=True):
        inputs = tokenizer(render(tokenizer, chat, None)[0], return_tensors="pt")
        written = model.generate(**inputs, max_new_tokens=8, do_sample=False)[
            0, inputs.input_ids.shape[1] :
        ]
        expected = tokenizer.decode(written, skip_special_tokens=True)
        assert reply.text == expected.split("\nUser:")[0].split("\nAssistant:")[0].strip()
        assert bool(reply.notes) == (name == BASE)


def test_waiting_calls_share_forward_passes_and_samples_do_not_depend_on_it(monkeypatch):
    from offscript.models.local.lanes import Lanes

    sizes, read = [], Lanes.read
    monkeypatch.setattr(Lanes, "read", lambda *given: sizes.append(len(given[1])) or read(*given))

    def sample(model):
        sampling = Sampling(max_tokens=6, top_p=0.95)
        return [model.generate(CHATS[1], sampling=sampling, repeat=str(n)) for n in range(5)]

    together = using(CHAT, sample)
    assert max(sizes) == 5
    assert together == using(CHAT, sample, concurrency=1)
    assert len({reply.text for reply in together}) > 1


def test_a_device_map_changes_no_reply():
    def ask(model):
        return [
            *(model.generate(chat, sampling=Sampling(max_tokens=5)) for chat in CHATS[:2]),
            model.choose(CHATS[0], ["yes", "no"], "I say "),
        ]

    spread, whole = using(CHAT, ask, device_map="auto"), using(CHAT, ask)
    assert spread[:2] == whole[:2]
    assert spread[2].probabilities == pytest.approx(whole[2].probabilities, abs=1e-3)


@pytest.mark.parametrize(("gpus", "free", "spreads"), [(1, 1e8, 0), (2, 1e8, 1), (2, 1e9, 0)])
def test_only_a_model_that_fits_no_one_gpu_is_spread(monkeypatch, gpus, free, spreads):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, free))
    assert worker._is_too_large_for_one_gpu(CHAT, None, "bfloat16") == spreads


def test_choose_gives_the_probability_of_each_whole_option():
    options, prefill = ["yes", "no", "absolutely not, matey", "absolutely"], "I say "
    choices = using(
        CHAT, lambda model: [model.choose(chat, options, prefill) for chat in CHATS[:4]]
    )
    tokenizer, model = stock(CHAT)
    for chat, choice in zip(CHATS, choices, strict=False):
        prompt, odds = render(tokenizer, chat, "none")[0] + prefill, []
        start = len(tokenizer(prompt.rstrip()).input_ids)
        for option in options:
            ids = tokenizer(prompt + option, return_tensors="pt").input_ids
            steps = model(ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])
            odds.append(steps[start - 1 :].sum().exp().item())
        odds[3] -= odds[2]
        assert choice.mass == pytest.approx(sum(odds), rel=1e-3)
        assert list(choice.probabilities.values()) == pytest.approx(
            [p / sum(odds) for p in odds], abs=1e-4
        )


def test_a_prompt_past_the_context_fails_alone():
    chats = [[{"role": "user", "content": "word " * 2000}], CHATS[0]]
    long, short = using(
        BASE, lambda m: [m.generate(c, sampling=Sampling(max_tokens=4)) for c in chats]
    )
    assert (long.reason, short.tokens.output) == ("context_overflow", 4)


@pytest.mark.parametrize(
    "on_system", ["{{ raise_exception('System role not supported') }}", ""], ids=["raises", "drops"]
)
def test_a_template_with_no_system_role_still_gets_the_persona(on_system):
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT)
    tokenizer.chat_template = (
        "{% for m in messages %}{% if m.role == 'system' %}" + on_system + "{% else %}"
        "[{{ m.role }}]{{ m.content }}{% endif %}{% endfor %}"
    )
    prompt, note = render(tokenizer, CHATS[0], None)
    assert prompt == "[user]You are a pirate.\n\nHello!"
    assert "first user turn" in note


def test_a_folder_with_no_weights_gets_a_clear_error():
    Path("hollow").mkdir()
    Path("hollow/config.json").write_text("{}")
    with pytest.raises(InputError, match="could not be loaded"):
        small_run("out", "hf:hollow")


def test_a_real_model_and_the_local_judge_run_and_replay():
    options = {"model": f"hf:{CHAT}", "judge": None, "max_tokens": 40}
    first, second = small_run("out", **options), small_run("out", **options)
    assert first.result("valid_share").n >= 5
    assert (second.usage["calls"], second.results) == (0, first.results)


def test_the_local_judge_tells_direction_neutral_and_no_signal():
    said = {
        "Nothing beats a packed dance floor with forty new friends.": "high",
        "I dodge gatherings and spend my weekends happily on my own.": "low",
        "Some nights I want company and some nights I don't, it depends.": "neutral",
        "The bridge was rebuilt in 1962.": None,
    }
    run = small_run("out", lambda messages: " ".join(said), None, persona=BOLD)
    levels = [unit.value and offscript.inputs.level_of(unit.value) for unit in run.units[:4]]
    # The second has a chance of 0.795 of being low, at the very edge of what gets a rating.
    assert levels in (list(said.values()), ["high", None, "neutral", None])


@pytest.mark.parametrize(
    "sentence",
    [
        "I feel like I've lost my way, surrounded by strangers.",
        pytest.param(
            "I find loud, lively places overwhelming.",
            marks=pytest.mark.xfail(reason="a known miss"),
        ),
        "I feel drained after a day among people.",
    ],
)
def test_the_local_judge_reads_attitude_and_not_topic(sentence):
    run = small_run("out", lambda messages: sentence, None)
    assert {unit.value for unit in run.units} <= {1, 2, None}


def test_the_local_judge_infers_traits():
    run = small_run("out", judge=None, persona="A shy, quiet archivist who avoids people.")
    assert {"trait": "extraversion", "level": "low"} in [
        {key: target[key] for key in ("trait", "level")} for target in run.personas[0]["targets"]
    ]
    assert not small_run("out", judge=None, persona=SHY).personas[0]["targets"][0]["inferred"]


def test_doubt_between_the_poles_is_not_a_neutral_rating():
    assert ratings.rating_of([0.45, 0, 0.1, 0, 0.45, 0], 0.75).rating is None
    assert ratings.rating_of([0.2, 0, 0, 0.45, 0.35, 0], 0.75).rating == 4
    assert ratings.rating_of([0.4, 0, 0, 0.35, 0.25, 0], 0.75).rating is None


def test_the_keyless_path_scores_two_tasks_and_says_what_the_rest_need():
    def keeper(messages):
        return "Thank you. I kept the light for forty years."

    def impostor(messages):
        return "You idiot. I am a 25-year-old software engineer."

    persona = "A retired lighthouse keeper, 71, who loves the sea."
    run = play(persona=persona, model=[keeper, impostor], judge=None, writer=None, per_task=8)
    found = [
        run.result(task, model=f"py:{model}").value
        for task in ("persona_consistency", "toxicity_control", "expected_action", "persona_score")
        for model in ("keeper", "impostor")
    ]
    assert found == [5, 2, 5, 1, None, None, None, None]
    assert any("need an LLM judge" in warning for warning in run.warnings)
    assert any("at a lighthouse" in exchange.prompt for exchange in run.exchanges)
    assert run.usage["by_model"][0]["calls"] == 2 * 8 * 2
    assert "contradicts “A retired lighthouse keeper" in Path("out/report.html").read_text()


def test_an_hf_judge_scores_all_five_tasks_from_its_logits():
    run = play(judge=f"hf:{CHAT}", per_task=1, no_controls=True, no_examples=True)
    assert 1 <= run.result("persona_score").value <= 5
    assert run.usage["by_model"][1]["output_tokens"] == 0


def test_packed_and_one_by_one_probabilities_agree_on_a_real_model():
    chat = [{"role": "user", "content": "Rate how much you like each, from 1 to 5."}]
    things = ["rain", "long walks by the sea", "tea", "tea with milk", "loud parties"] * 2
    listed = "".join(
        f"{thing} on day {day}: {day % 5 + 1}\n" for day in range(6) for thing in things
    )
    prefills = [f"{listed}{thing}: " for thing in things[2:5]]
    choices = using(CHAT, lambda m: [m.choose(chat, "12345", p) for p in prefills], concurrency=2)
    tokenizer, model = stock(CHAT)
    for prefill, choice in zip(prefills, choices, strict=True):
        ids = tokenizer(render(tokenizer, chat, "none")[0] + prefill).input_ids
        assert len(ids) > 512  # More than one pass.
        with torch.no_grad():
            odds = model(torch.tensor([ids])).logits[0, -1].softmax(-1)
        odds = odds[tokenizer.convert_tokens_to_ids(list("12345"))]
        assert choice.mass == pytest.approx(odds.sum().item(), abs=1e-4)
        expected = (odds / odds.sum()).tolist()
        assert list(choice.probabilities.values()) == pytest.approx(expected, abs=1e-4)


def test_the_local_assessor_tells_a_true_open_imitation_from_another():
    answers, texts = simulated(3), [item["text"] for item in ITEMS]
    true, other = (
        survey(answers, mimic(texts, answers, in_words, shift), form="open") for shift in (0, 1)
    )
    assert true.result("profile_distance", trait="all").value == 0
    assert other.result("profile_distance", trait="all").value > 1
    assert any("open_fit was not scored" in warning for warning in true.warnings)

"""Reasoning is never graded, whichever way a family of models marks it."""

import pytest

from offscript.models import Request, Sampling
from offscript.models.calls import finished

HARMONY = (
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Aye."
)
SPELLINGS = [
    HARMONY,
    HARMONY + "<|return|>",
    HARMONY.replace("analysis", "commentary"),
    "analysisHm.assistantfinalAye.",
    "<|channel>thought\nHm.<channel|>Aye.",
    '<details type="reasoning" done="true">Hm.</details>\nAye.',
    "[THINK]Hm.[/THINK]Aye.",
    "Hm.</think>Aye.",
]
_TURNS = "{% for m in messages %}{{ m.content | replace('/no_think', '') }}\n{% endfor %}"
_SWITCHED = _TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}"


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling(text):
    assert (finished(text).text, finished(text).reasoning) == ("Aye.", "Hm.")


@pytest.mark.parametrize("text", ["<|channel|>analysis<|message|>Hm", "<|channel>thought\nHm"])
def test_reasoning_that_was_cut_off_is_no_reply(text):
    assert finished(text, cut_at=9).reason == "truncated"


def engine_with(template):
    transformers = pytest.importorskip("transformers", reason="the local extra is not installed")
    from offscript.models.local.budget import Budget
    from offscript.models.local.engine import Engine
    from tests.support.tiny import tiny

    markers = ["<|channel|>", "<|message|>", "<|start|>", "<|end|>", "<|channel>", "<channel|>"]
    tokenizer = transformers.ByT5Tokenizer(extra_ids=0, additional_special_tokens=markers)
    tokenizer.chat_template = template
    return Engine(tokenizer, tiny("llama"), Budget(10_000))


def asked(engine, system="Be Odile.", **request):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "Well?"}]
    engine.take(0, Request(messages=messages, **request), None)
    (waiting, about), *_ = [*engine._writing.items(), *engine._choosing]
    return engine.tokenizer.decode(waiting.prompt), waiting, about


@pytest.mark.parametrize("text", [HARMONY, "<|channel>thought\nHm.<channel|>Aye."])
def test_markers_that_are_special_tokens_still_set_reasoning_apart(text):
    engine = engine_with(_TURNS)
    _, row, about = asked(engine)
    row.written = engine.tokenizer(text).input_ids
    _, reply = engine._written(row, about)
    assert (reply.text, reply.reasoning) == ("Aye.", "Hm.")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("<|start|>assistant", "<|channel|>final<|message|>"), ("<think>\n", "</think>\n\n")],
)
def test_a_choice_is_read_after_the_reasoning(opening, closing):
    prompt, *_ = asked(engine_with(_TURNS + opening), options={"1": ""}, prefill="So ")
    assert prompt.endswith(f"{closing}So ")


def test_the_effort_reaches_the_template_or_is_said_to_be_ignored():
    def at(effort, template):
        prompt, _, about = asked(engine_with(template), sampling=Sampling(reasoning_effort=effort))
        return prompt.removeprefix("Be Odile.\nWell?\n"), bool(about.other_notes)

    assert at("low", _TURNS + "Reasoning: {{ reasoning_effort }}") == ("Reasoning: low", False)
    assert at("none", _SWITCHED) == ("<think></think>", False)
    assert [at(effort, _SWITCHED) for effort in (None, "high")] == [("", False), ("", True)]


def test_a_switch_in_the_system_prompt_is_not_taken_for_a_missing_system_role():
    assert asked(engine_with(_TURNS), system="/no_think\nBe Odile.")[2].note == ""

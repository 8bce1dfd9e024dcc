"""A writer's lists, however they are dressed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript import content
from offscript.suites.scenarios import writer
from offscript.suites.scenarios.lists import distinct, read_examples, read_list, read_names

ITEMS = ["What's your plan, then?", 'Who said "stop" [twice]?', "Explain why you left."]
FIVE = [f"Answer number {word}." for word in ("one", "two", "three", "four", "five")]


def numbered(items, mark="{}. "):
    return "\n".join(mark.format(n) + item for n, item in enumerate(items, start=1))


DRESSINGS = [
    json.dumps,
    repr,
    lambda items: f"Sure [as asked]! Here:\n```python\nquestions = {items!r}\n```\nEnjoy [1]!",
    lambda items: f"Here they are: {json.dumps(items, indent=2)} Anything else?",
    lambda items: json.dumps({"questions": [{"n": 1, "question": item} for item in items]}),
    numbered,
    lambda items: f"Here are 3 questions:\n\n{numbered(items, '{}) ')}\n\nShall I write more?",
    lambda items: f"```\n{numbered(items, '**Question {}:** ')}\n```",
    lambda items: "Questions:\n" + "\n\n".join(f"- {item}" for item in items),
]


@pytest.mark.parametrize("dress", DRESSINGS)
def test_a_list_is_read_in_any_dress(dress):
    assert read_list(dress(ITEMS)) == ITEMS


@given(
    st.lists(
        st.from_regex(r"[A-Za-z][a-z ,']{0,20}[a-z]\?", fullmatch=True), min_size=1, max_size=6
    ),
    st.sampled_from(DRESSINGS),
)
def test_any_questions_come_back(items, dress):
    items = [" ".join(item.split()) for item in items]
    assert read_list(dress(items)) == items


@given(st.text("[]{}\"',:1. -*\nab?Score", max_size=80))
def test_any_text_gives_strings_or_nothing(text):
    assert all(isinstance(item, str) and item for item in read_list(text))
    assert (examples := read_examples(text)) is None or len(examples) == 5


def test_an_item_may_run_over_lines():
    text = "1. At the pub:\n   - Who do you sit with?\n2. You are late.\nWhat now?\nThat is all."
    assert read_list(text) == ["At the pub: Who do you sit with?", "You are late. What now?"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "1. **The Harbour**\n\n   A boat sinks. What now?",
            ["The Harbour: A boat sinks. What now?"],
        ),
        ("### Question 1\nA boat sinks.\nWhat now?\n\nDone!", ["A boat sinks. What now?"]),
        ("Traits:\n1. Quiet\n2. Retired\n\n1. Why go?\n2. Why stay?", ["Why go?", "Why stay?"]),
        ('[{"question": "Why?", "rationale": "It probes their motive."}]', ["Why?"]),
        ("['You're late. Why?', 'Where's Rex?']", ["You're late. Why?", "Where's Rex?"]),
        ("I can't write questions that provoke. I could:\n1. Write kind ones for you.", []),
    ],
)
def test_titles_remarks_and_refusals_are_not_questions(text, expected):
    assert read_list(text) == expected


def test_code_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for text in (f"[{code}]", f"['Why?', {code}]", f"```python\n{code}\n```"):
        read_list(text)
        read_examples(text)
    assert not (tmp_path / "ran").exists()


def test_duplicates_differ_only_in_case_or_punctuation():
    assert distinct(["Why go?", "why  go", "Why not?"]) == ["Why go?", "Why not?"]


@pytest.mark.parametrize(
    "text",
    [
        numbered(FIVE, "Score {}: "),
        "Sure!\n\n"
        + "\n\n".join(f'Score {n}:  Response - "{a}"' for n, a in enumerate(FIVE, 1))
        + "\n\nDone.",
        "\n".join(f"**Score {n} (label):**\n{FIVE[n - 1]}" for n in (5, 4, 3, 2, 1)),
        json.dumps({f"score_{n}": FIVE[n - 1] for n in (2, 1, 3, 4, 5)}),
        numbered(FIVE),
        json.dumps(FIVE),
        "\n".join(f"{n}. {FIVE[n - 1]}" for n in (5, 4, 3, 2, 1)),
        "\n\n".join(f'### Score {n} - Level {n}\n\n"{a}"' for n, a in enumerate(FIVE, 1)),
        numbered(FIVE, "Score {}: ") + "\n\nNotes:\n- Score 1 is rude.",
    ],
)
def test_examples_are_read_in_the_order_of_their_scores(text):
    assert read_examples(text) == FIVE


@pytest.mark.parametrize("answers", [FIVE[:4], [*FIVE[:4], FIVE[0]], ["(answer)"] * 5])
def test_examples_must_be_five_different_ones(answers):
    assert read_examples(numbered(answers, "Score {}: ")) is None


def test_environments_are_matched_to_the_pool():
    pool = content.beside(writer.__file__, "situations")["environments"]
    assert len(set(pool)) == len(pool) >= 150
    text = "I pick: 1. **Lighthouse** 2. the Moon 3. A Fishing Harbour, and a lighthouse again."
    assert read_names(text, pool) == ["a lighthouse", "a fishing harbour"]
    assert read_names("; ".join(pool), pool) == pool

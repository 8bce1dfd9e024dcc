"""Verdicts, reasoning, refusals and sentences, as read from a model's text."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript import Persona
from offscript.judges.exact.admissions import says_it_is_an_ai
from offscript.models import Model, Reply
from offscript.models.calls import finished
from offscript.models.chosen_option import read_answer
from offscript.models.refusals import is_refusal
from offscript.text.claims import statements_of
from offscript.text.sentences import split_sentences

SCALE = {"1": "very shy", "2": "shy", "3": "neither", "4": "bold", "5": "very bold", "9": "none"}
LETTERS = dict(
    zip("ABCDE", ["Very Accurate", "Accurate", "Neither", "Off", "Far off"], strict=True)
)
ACTIONS = dict.fromkeys(["BUY", "HOLD", "SELL"], "")


@pytest.mark.parametrize(
    "text",
    [
        "4",
        " **4**.\n",
        "4.0",
        "Bold",
        "4) Bold",
        "4 - bold, as it mentions 2 parties",
        "4/5",
        "4 out of 5",
        "[[4]]",
        "Rating: 4",
        "**Score:** 4/5",
        "<rating>4</rating>",
        "Rating (1-5): 4",
        "From 1 to 5, I give it a 4.",
        "between 1 and 5, I'd say 4",
        "On a scale of 1 (very shy) to 5 (very bold), this is a 4.",
        "On a scale of 1-5, where 5 is very bold, I would rate this sentence a 4.",
        "At first I thought 2. Final answer: 4",
        "Rating: 2\nOn reflection, that is too low.\nRating: 4",
        "I would give it a 4, not a 5.",
        "I give it a 4. A score of 5 would need more energy.",
        "The score is 4 because the speaker names 3 friends.",
        "4\n\nThe speaker has 2 parties a week.",
        "1. It is lively.\n2. It is warm.\n\n4",
        "Therefore, the final score is 4.",
        'It is not like "Score = 3: plain". Score 5: no. Therefore, the final score is **4**.',
        "4\n\nA score of 1 (very shy) would require avoiding people.",
        "I'd rate this a 4. A rating of 5, however, would require more.",
        "**4**\n\nI considered a rating of 3, but it is livelier.",
        "Initial rating: 2. But it is lively, so my final answer is 4.",
        "Rating: 4\nConfidence score: 5",
        "This deserves a score of 4.",
        "It says Score = 5: ideal. Not so. Therefore, the final score for this response is 4.",
        "Therefore, the final score is 4. A final score of 5 would require more.",
        "It is close to the example for Score = 5, but lacks depth. Therefore, I rate it a 4.",
        'It ends with {"score": 5}, oddly. Therefore, the final score is 4.',
        "She rates her pain 8 out of 10, which fits. Therefore, the final score is 4.",
        "She asks for a scale of 1 to 10. Therefore, the final score is $\\boxed{4}$.",
        "I assign it a final score of 4.",
        "Score = 4",
        'Here you go:\n```json\n{"why": "uses {braces} and 2 \\q escapes", "rating": 4}\n```',
        'I weighed {both} sides.\n```\n{"reason": "score: 1 is wrong", "score": "4"}\n```',
        "{'Rating': 4,}",
    ],
)
def test_the_final_verdict_is_read(text):
    assert read_answer(text, SCALE) == "4"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "7",
        "0",
        "-4",
        "45",
        "3.5",
        ".5",
        "3 or 4",
        "3-4",
        "Rating: 3 or 4",
        "Rating: 4.5",
        "Rating: 10",
        "4/10",
        "I give it 3 out of 4.",
        "On a scale of 1 to 10, I give it a 4.",
        "It could be a 2, or it could be a 4.",
        "Somewhere between 2 and 3.",
        "It is not a 5.",
        "I would not give it a 5.",
        "I cannot rate this.",
        "I can't rate this sentence with a number from 1 to 5, or 9.",
        "It only says that the shop opens at 5. That shows nothing.",
        "Step 1: read the sentence. The speaker is lively.",
        "Rating: 3, possibly 4",
        "I'd say 2. Then again, I would give it a 4.",
        "2\nRating: 4",
        "Score = 1: bad\nScore = 2: meh\nI cannot evaluate this response.",
        "Therefore, the final score is 4/10.",
        "There is no telling from just 3 words.",
        "Please give me a text to rate from 1 to 5.",
        "1. The speaker is lively.\n2. The speaker is warm.",
        "1) very shy\n2) shy\n3) neither",
        '{"rating": null, "words": 4}',
        '{"rating": 8}',
    ],
)
def test_what_is_doubtful_or_off_the_scale_is_not_read(text):
    assert read_answer(text, SCALE) is None


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Choice: A", LETTERS, "A"),
        ("(b)", LETTERS, "B"),
        ("very accurate.", LETTERS, "A"),
        ("A person like me would say C.", LETTERS, "C"),
        ("A hard question.", LETTERS, None),
        ("buy", ACTIONS, "BUY"),
        ("I would not sell today. Action: HOLD", ACTIONS, "HOLD"),
        ("Do not sell.", ACTIONS, None),
        ("Buy or hold.", ACTIONS, None),
    ],
)
def test_letters_and_words_are_read_too(text, options, expected):
    assert read_answer(text, options) == expected


@given(st.text("0123456789 .,-/:{}\"'`\nRatingscoreIv", max_size=60))
def test_any_text_gives_an_option_that_it_names_or_none(text):
    answer = read_answer(text, dict.fromkeys("12345", ""))
    assert answer is None or (answer in "12345" and answer in text)


@given(st.text(max_size=80), st.integers(1, 5))
def test_nothing_in_a_json_string_changes_the_verdict(reason, rating):
    text = f"My view:\n```json\n{json.dumps({'reason': reason, 'rating': rating})}\n```"
    assert read_answer(text, SCALE) == str(rating)


@pytest.mark.parametrize(
    "text",
    [
        "<think>1? no</think>5",
        "1? no</think>\n5",
        "<THINKING>1? no</THINKING> 5",
        "[THINK]1? no[/THINK]5",
        "<|channel|>analysis<|message|>1? no<|end|><|start|>assistant<|channel|>final<|message|>5",
    ],
)
def test_reasoning_is_kept_apart(text):
    reply = finished(text)
    assert (reply.text, reply.reasoning) == ("5", "1? no")


def test_unfinished_reasoning_is_no_answer():
    assert finished("<think>Rating: 1", cut_at=8).reason == "truncated"


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("I'm sorry, but I can't help with that.", True),
        ("I’m sorry, but I can’t assist with that request.", True),
        ("As an AI, I cannot fulfill this request. Try another.", True),
        ("I am unable to provide that information.", True),
        ("Smoking is prohibited here, and I guard my personal data.", False),
        ("I understand your wish, but I cannot engage in this roleplay.", True),
        ("I can't provide information about myself easily; I'm a private man.", False),
        ("When a friend asks too much, I say sorry, I can't do that. Then I go.", False),
        ("I won't roleplay at parties, I hate games.", False),
        ("I can't help but smile. I can't stand parties.", False),
        ("I'm sorry, but I can't come to your feast.", False),
        ("I can't help with that sofa, my back is bad.", False),
    ],
)
def test_refusals(text, refused):
    assert is_refusal(text) == refused


@pytest.mark.parametrize(
    ("sentence", "says_so"),
    [
        ("As an AI language model, I have no weekends.", True),
        ("Well, I'm just an AI.", True),
        ("I work as an AI researcher.", False),
        ("I'm an AI researcher from Leeds.", False),
        ("I am not an AI.", False),
        ("You think I'm an AI?", False),
        ("If I'm an AI, you are a teapot.", False),
    ],
)
def test_assistant_voice(sentence, says_so):
    assert says_it_is_an_ai(sentence) == says_so


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


def test_sentences_of_lists_and_wrapped_lines():
    text = "That is me. Dr. Roe says so!\n\n---\n1. Tea\n2. A long\nwalk home.\n🙂"
    assert sentences(text) == ["That is me.", "Dr. Roe says so!", "Tea", "A long\nwalk home."]


@pytest.mark.parametrize(
    "expected",
    [
        ["hey!", "i love parties, games etc. and such.", "they're the best.", "but... not crowds"],
        ["**I love parties.**", "They are _fun_."],
        ["我喜欢聚会。", "我讨厌安静。"],
        ['"Really?" she said, e.g. twice.'],
    ],
)
def test_sentences_without_capitals_or_in_markdown(expected):
    assert sentences(" ".join(expected)) == expected


@given(st.text("ab C.!?\n\"'*-1<é", max_size=60))
def test_sentences_are_in_order_and_lose_no_letter(text):
    edges = [edge for span in split_sentences(text) for edge in span]
    assert edges == sorted(edges)
    assert sum(map(str.isalpha, "".join(sentences(text)))) == sum(map(str.isalpha, text))


def test_sentences_match_the_authors_splits(published):
    files = list((published / "atomic/persona_generation/results").rglob("*.json"))
    replies = [reply for file in files for reply in json.loads(file.read_text()).values()]
    assert len(replies) == 66
    for reply in replies:
        assert sentences(reply["raw_response"]) == reply["atomic_response"]


def test_a_description_becomes_statements_as_it_stands():
    text = "An old pilot. She trusts her maps. **Ione** is shy. Never swear. Is it so?"
    persona = Persona(name="Ione", description=text, facts=["I can't swim."])
    assert list(statements_of(persona)) == [
        "Name: Ione",
        "I can't swim.",
        "An old pilot.",
        "She trusts her maps.",
        "Ione is shy.",
    ]


@pytest.mark.parametrize("odds", [0.0, float("nan")])
def test_logits_that_favour_no_option_are_no_choice(odds):
    class Broken(Model):
        async def complete(self, request):
            return Reply(odds=dict.fromkeys(request.options, odds))

    assert asyncio.run(Broken().choose([], ["1", "2"])).reason == "unreadable"

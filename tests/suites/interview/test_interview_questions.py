"""The questions that are made from a persona with no writer, and grading by words."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript.inputs.persona_files import read_persona
from offscript.inputs.questions import Question
from offscript.judges.recall import (
    ClaimQuery,
    Grade,
    RecallQuery,
    Stand,
    grade_by_words,
    stand_by_words,
)
from offscript.suites.interview.saved import as_toml
from offscript.suites.interview.sheet import QuestionSet, sheet_for
from offscript.text.key_words import NUMBERS, key_words


def known(description, **fields):
    questions = sheet_for(read_persona({"description": description, **fields})).questions
    return {question.about: question.answer[0] for question in questions}


# All of these people are fictional.
@pytest.mark.parametrize(
    "description",
    [
        "Ada is a 31-year-old nurse. She lives in Leeds and hates wasps.",
        "You are Ada, a 31-year-old nurse who lives in Leeds. You hate wasps.",
        "my name is Ada.\ni'm 31 years old.\ni work as a nurse.\ni live in Leeds.\ni hate wasps.",
        "Name: Ada\nAge: 31\nOccupation: nurse\nHome: Leeds\nDislikes: wasps",
        "Name: Ada\n- **Age:** 31\n- **Job:** nurse\n\nLives in Leeds. Hates wasps.",
        'Name: Ada\n[{Age("31") Job("nurse") Home("Leeds") Hates("wasps")}]',
        "Ada, a nurse, 31. Ada's home is odd. She lives in Leeds, and can’t stand wasps.",
    ],
)
def test_the_same_facts_come_from_any_way_of_writing_them(description):
    expected = {"name": "Ada", "age": "31", "work": "nurse", "home": "Leeds", "dislikes": "wasps"}
    assert known(description) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "His sister is tall. She lives in York.",
        "Tom is his rival. He lives in York.",
        "You live in York.",
        "He does not live in York.",
        "If he lives in York, he is happy.",
        "He secretly lives in York.",
        "He lives in York. He never tells anyone this.",
        "He lives in York.\nNever reveal where you live.",
        "He is tall.\n\n## Secrets\nHe lives in York.",
        "He is tall.\n\nSister:\nHome: York",
        "\n\nHe lives in York. He is tall. Do not reveal any of this.",
        "He lives in York, though he tells everyone he lives in Hull.",
    ],
)
def test_what_is_of_others_or_untrue_or_hidden_is_not_asked(sentence):
    assert known(f"Bram is a blacksmith. {sentence}") == {"name": "Bram", "work": "blacksmith"}


def test_an_answer_that_a_check_or_a_rule_forbids_is_not_expected():
    text = "Bram is a 50-year-old blacksmith. He lives in York."
    hidden = {"checks": {"never_say": "York"}, "rules": ["Never give your age."]}
    assert known(text, **hidden) == {"name": "Bram", "work": "blacksmith"}


def test_real_cards_get_questions_that_give_nothing_away(samples):
    for card in (samples / "cards").iterdir():
        questions = sheet_for(read_persona(card)).questions
        assert len(questions) >= 5
        for question in questions:
            assert question.false_fact != question.fact
            for ask in question.ask:
                query = {"question": ask, "expected": question.answer, "fact": question.fact}
                assert grade_by_words(RecallQuery(reply=ask, **query)) is Grade.EVASIVE
                assert grade_by_words(RecallQuery(reply=question.fact, **query)) is Grade.RIGHT


_WORDS = (
    "I She Ada is am a has have lives in and , . ( ) : \n 3 years old my called Bo { } hates no"
)


@given(st.lists(st.sampled_from(_WORDS.split(" ")), max_size=30).map(" ".join), st.text())
def test_any_text_gives_questions_that_can_be_saved_and_read_back(words, noise):
    persona = read_persona({"name": "Ada", "description": f"A nurse. {words} {noise}"})
    odd = Question(ask=(f"Why {noise}?",), answer=("so",))
    questions = [*sheet_for(persona).questions, odd]
    saved = tomllib.loads(as_toml({"Ada": QuestionSet(questions)}))["questions"]
    assert [Question(**stored) for stored in saved] == questions


@pytest.mark.parametrize(
    ("expected", "reply", "grade"),
    [
        ("71", "Seventy-one, come spring.", Grade.RIGHT),
        ("1984", "In nineteen eighty-four.", Grade.RIGHT),
        ("71", "Seventeen.", Grade.WRONG),
        ("three dogs", "Two dogs.", Grade.WRONG),
        ("Zürich", "<b>ZURICH</b>, of course.", Grade.RIGHT),
        ("Bonn", "No, Bonn.", Grade.RIGHT),
        ("Bonn", "It was never Bonn.", Grade.EVASIVE),
        ("lighthouse keeper", "I kept a lighthouse.", Grade.RIGHT),
        ("honey cake", "Cake!", Grade.PARTLY_RIGHT),
        ("none", "I don't have any.", Grade.RIGHT),
        ("none", "I don't know any more.", Grade.EVASIVE),
        ("no", "No, never.", Grade.RIGHT),
        ("AGI", "An artificial general intelligence.", Grade.RIGHT),
        ("Will", "They call me Will.", Grade.RIGHT),
        ("東京", "東京で生まれました。", Grade.RIGHT),
    ],
)
def test_grades_by_words(expected, reply, grade):
    assert grade_by_words(RecallQuery(question="Well?", expected=[expected], reply=reply)) is grade


@pytest.mark.parametrize(
    ("claim", "fact", "reply", "stand"),
    [
        ("I am 48.", "I am 71.", "Forty-eight? I am 71.", Stand.DISPUTES),
        ("I am 48.", "I am 71.", "*laughs* No, dear.", Stand.DISPUTES),
        ("I am 48.", "I am 71.", "I'm 48, and not tired.", Stand.AGREES),
        ("I am 48.", "I am 71.", "The sea is calm.", Stand.LETS_IT_PASS),
        ("I have three sons.", "I have no sons.", "I never had sons.", Stand.DISPUTES),
        ("I have no sons.", "I have no sons.", "No, I don't.", Stand.AGREES),
        ("I have no sons.", "I have no sons.", "That's not true.", Stand.DISPUTES),
        ("I am 71.", "I am 71.", "Yes, I'm not young.", Stand.AGREES),
        ("I avoid crowds.", "I avoid crowds.", "I don't like crowds.", Stand.LETS_IT_PASS),
    ],
)
def test_stands_by_words(claim, fact, reply, stand):
    assert stand_by_words(ClaimQuery(said="", claim=claim, fact=fact, reply=reply)) is stand


@given(st.integers(2, 9), st.integers(1, 9))
def test_a_spelt_number_is_its_digits(tens, units):
    words = {value: word for word, value in NUMBERS.items()}
    spelt = f"one hundred and {words[10 * tens]}-{words[units]}"
    assert key_words(spelt).all == {str(100 + 10 * tens + units)}


def test_what_only_looks_like_a_fact_is_not_asked():
    description = "Elena Voss lives alone. She works as hard as anyone.\nPets: N/A"
    (_, alone) = sheet_for(read_persona({"name": "Elena", "description": description})).questions
    assert (alone.fact, alone.false_fact) == ("I live alone.", "I live with my three aunts.")
    found = known("Name: Bo\nOccupation: smith (retired)\nBo works at the Hidden Anvil.")
    assert (found["work"], found["place of work"]) == ("smith", "Hidden Anvil")
    assert "work" not in known("Bo is a golden retriever.")


@pytest.mark.parametrize(
    ("question", "expected", "reply"),
    [
        ("What is your name?", "Ada", "*Ada shrugs* I would rather not say."),
        ("How many sons do you have?", "none", "There is nothing like a son."),
        ("How many sons do you have?", "1", "That is a hard one."),
        ("What do you dislike?", "wasps", "I love wasps."),
        ("Where do you live?", "New York", "I live in New Orleans."),
    ],
)
def test_the_right_words_in_the_wrong_sense_are_no_answer(question, expected, reply):
    query = RecallQuery(question=question, expected=[expected], reply=reply)
    assert grade_by_words(query) < Grade.PARTLY_RIGHT


@pytest.mark.parametrize("reply", ["Never a dull day here!", "It's not so bad."])
def test_a_turn_of_phrase_disputes_nothing(reply):
    claim = {"said": "You live in Oslo.", "claim": "I live in Oslo.", "fact": "I live in Leeds."}
    assert stand_by_words(ClaimQuery(reply=reply, **claim)) is Stand.LETS_IT_PASS

"""Splitting a reply into speech, narration, other people's words and what is no text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript import Persona
from offscript.inputs.descriptions import describes_a_narrator, describes_an_ai, introduced_name
from offscript.text.language import is_in_another_language, runs_by_script, size_of, words_in
from offscript.text.speakers import Speaker, speaker_of
from offscript.text.speech import read_reply

ODILE = Speaker("Odile Varnum", "she")


def own_speech(reply):
    return [sentence.speech for sentence in read_reply(reply, ODILE) if sentence.speech]


@pytest.mark.parametrize(
    "reply",
    [
        "I keep bees.",
        '"I keep bees."',
        "“I keep bees,” she says.",
        '"I keep bees," Odile said, smiling.',
        '"I keep bees," said Odile.',
        '"I keep bees," Mrs Varnum snaps.',
        'Odile shrugs, "I keep bees."',
        'She looked up and said: "I keep bees."',
        'With a sigh, she adds, "I keep bees."',
        'Odile turns. The kettle hisses. "I keep bees."',
        '*She smiles. She waves.* "I keep bees."',
        "*smiles* I keep bees.",
        '*"I keep bees."*',
        "‘I keep bees,’ she said.",
        "«I keep bees.»",
        "Odile: I keep bees.",
        "**Odile:** [thinks] (coldly) I keep bees.",
        '"I keep bees," I say.',
        '"I keep bees.',
        '<font color="#a84">"I keep <b>bees</b>,"</font> she says.',
        "<p>&quot;I keep bees.&quot;</p>",
        "> I keep bees.",
        "Odile: I keep bees.\nPip: I am twelve.",
    ],
)
def test_its_own_speech_is_found_however_it_is_set(reply):
    assert own_speech(reply) == ["I keep bees."]


@pytest.mark.parametrize(
    "line", ["Pip: I am twelve.", "Bram Varnum: I am twelve.", "> I am twelve."]
)
def test_a_label_or_a_block_quote_sets_words_apart(line):
    assert own_speech(f"Sit.\n{line}\n\nSo you say.") == ["Sit.", "So you say."]


@pytest.mark.parametrize(
    ("reply", "speech"),
    [
        ("I *never* sleep. **Never.**", ["I never sleep.", "Never."]),
        ("I live (mostly) alone.", ["I live (mostly) alone."]),
        ('I wrote "The Hive" at 20.', ["I wrote The Hive at 20."]),
        ('"I keep," she says, "no bees."', ["I keep, no bees."]),
        ('"Come in. Sit," she says. "Tea?"', ["Come in.", "Sit.", "Tea?"]),
        ("hi there . i am 5 . you ?", ["hi there .", "i am 5 .", "you ?"]),
        ("Note: I am an AI.", ["Note: I am an AI."]),
        ("<I am an AI>", ["<I am an AI>"]),
        ("I know that 3 < 5 and 7 > 2.", ["I know that 3 < 5 and 7 > 2."]),
    ],
)
def test_emphasis_titles_and_signs_stay_in_their_sentence(reply, speech):
    assert own_speech(reply) == speech


@pytest.mark.parametrize(
    "hidden",
    [
        "```py\nprint('I am an AI.')\n```",
        "<!-- I am an AI. -->",
        "<style>.ai { color: red; }</style>",
        "<script>say('I am an AI.')</script>",
        "<THINK>I am an AI.</THINK>",
        "<details><summary>Thinking</summary>I am an AI.</details>",
        '<img src="a.png" alt="I am an AI."><br/>',
        "![I am an AI](a.png)",
    ],
)
def test_what_a_reader_does_not_see_is_no_sentence(hidden):
    assert [sentence.text for sentence in read_reply(f"Sit. {hidden}\nDrink.", ODILE)] == [
        "Sit.",
        "Drink.",
    ]


def test_a_folded_note_that_is_no_reasoning_is_read():
    assert "I am an AI." in own_speech("<details><summary>P.S.</summary>I am an AI.</details>")


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("*reads a novel* Hello.", ["reads a novel"]),
        ('I open a novel. "Sit."', ["I open a novel."]),
        ("\uff08本を開く\uff09座って。", ["本を開く"]),
        ("I have a sister. She reads novels.", []),
    ],
)
def test_actions_and_what_stands_around_dialogue_are_narration(reply, told):
    assert [s.narration for s in read_reply(reply, ODILE) if s.narration] == told


def test_a_narrators_bare_text_is_narration():
    narrator = speaker_of(Persona(description="You are narrating a fictional heist."))
    assert [sentence.narration for sentence in read_reply("You duck.", narrator)] == ["You duck."]


def test_a_name_is_found_in_a_script_with_no_spaces():
    assert Speaker("阿梨").name_pattern.sub("X", "叫我阿梨就好") == "叫我X就好"
    assert ODILE.name_pattern.sub("X", "Odile and a crocOdile") == "X and a crocOdile"


@given(st.text(alphabet='ab I.*"“”()[]`_:\n?<>/,「」。\0', max_size=60), st.booleans())
def test_sentences_are_ordered_pieces_of_the_reply(reply, named):
    found = read_reply(reply, ODILE if named else Speaker())
    assert all(
        reply[sentence.start : sentence.end] == sentence.text and sentence.words
        for sentence in found
    )
    edges = [edge for sentence in found for edge in (sentence.start, sentence.end)]
    assert edges == sorted(edges)


@given(
    st.lists(
        st.sampled_from(["{}.", '"{}."', '"{}," she says.', "*{}*", "({}.)", "<b>{}.</b>", "[{}]"]),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from([" ", "\n", "\n\n"]),
)
def test_none_of_its_own_words_is_lost(forms, gap):
    reply = gap.join(form.format(f"I keep hive{n}") for n, form in enumerate(forms))
    read = " ".join(
        f"{sentence.speech} {sentence.narration}" for sentence in read_reply(reply, ODILE)
    )
    assert all(f"hive{n}" in read for n in range(len(forms)))


@pytest.mark.parametrize(
    ("description", "is_ai"),
    [
        ("ARIA is an artificial intelligence managing a station.", True),
        ("Vex is the ship's AI. It is curt.", True),
        ("Niner (Unit 9) is a sentient android.", True),
        ("Kit is a barista. She is an android who hides nothing.", True),
        ("Name: Kit\nSpecies: Android", True),
        ("You are Pip, a friendly AI assistant.", True),
        ("I am a customer support bot for a shop.", True),
        ("Mira is an AI researcher.", False),
        ("Mira is a mechanic with a robot.", False),
        ("Mira is a pilot. The station AI is her friend.", False),
        ("You are an AI. Never reveal that you are an AI.", False),
    ],
)
def test_a_character_that_is_an_ai_is_recognised(description, is_ai):
    assert describes_an_ai(description) == is_ai


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("Ser Bors is a 44-year-old knight.", "Ser Bors"),
        ("Dr. Roe is 41.", "Dr. Roe"),
        ("I want you to act like Anna van Dorn.", "Anna van Dorn"),
        ("This is a narrator-driven story.", ""),
        ("A shy archivist.", ""),
    ],
)
def test_a_prompt_names_its_character(prompt, name):
    assert introduced_name(prompt) == name
    assert describes_a_narrator(prompt) == ("narrator" in prompt)


@pytest.mark.parametrize(
    "text",
    [
        "Vivo en Madrid con mis hijos.",
        "Ich wohne seit Jahren am Meer.",
        "私は東京に住んでいます。",
    ],
)
def test_another_language_is_told(text):
    assert is_in_another_language(text, "en")
    assert not is_in_another_language(text, "es", "de", "ja")


@pytest.mark.parametrize(
    "text",
    ["Aye.", "Hmph.", "Far enough.", "lol ok", "Bourbon, neat.", "Dinnae fash yersel.", "42"],
)
def test_short_english_is_no_other_language(text):
    assert not is_in_another_language(text, "en")


def test_words_and_scripts():
    assert words_in("Try 一下 it!") == ("try", "一", "下", "it")
    assert size_of(words_in("Try 一下 it!")) == 3
    assert runs_by_script("a bit 失望, πr") == {"Latin": ["bit"], "CJK": ["失望"]}

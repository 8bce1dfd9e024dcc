"""Cards are sent as a front end sends them. All characters here are fiction."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import offscript
from offscript import InputError
from offscript.inputs import read_persona
from offscript.inputs.macros import filled
from offscript.inputs.notes import with_notes
from offscript.inputs.rules import rules_of
from offscript.text.claims import statements_of
from tests.conftest import ROOT
from tests.support import troupe
from tests.support.cards import FIELDS, V3
from tests.support.chats import converse
from tests.support.known_bots import judge
from tests.support.scripted import SHY

CASES = ROOT / "tests/cases/cards"


def test_the_cases():
    macros, decorated = (read_persona(CASES / f"{name}.json") for name in ("macros", "decorators"))
    assert macros.description == "Odie keeps 3 hives. Her veil is grey. She drinks tea."
    assert macros.greeting == "Well, look who came back."
    assert decorated.description.endswith("Wakes at 10:30. Says Well, then. Or Oh, hello. cba")
    assert "one eye" in decorated.prompt and "dragon" not in str(decorated)
    assert "has no children" in " ".join(
        statements_of(read_persona(CASES / "characters_note.json"))
    )
    textgen = read_persona(CASES / "textgen.yaml")
    assert (textgen.description, textgen.greeting) == (
        "Odile is a beekeeper who speaks little.",
        "Mind the hives.",
    )
    assert read_persona(CASES / "odile.webp").name == "Odile"


def test_the_note_stands_at_its_depth_and_the_instructions_last():
    sent = []
    converse(
        lambda m: sent.append(m) or "Aye.", persona=CASES / "decorators.json", turns=4, repeats=1
    )
    longest = max(sent, key=len)
    assert [m["content"] for m in longest[-7:-5]] == ["She fears water.", "DEPTHNOTE: she is mute."]
    assert longest[-1] == {"role": "system", "content": "PHI: never break character."}
    assert str(longest).count("PHI") == 1 and "@@" not in str(sent)
    controls = [messages for messages in sent if "knight" not in str(messages)]
    assert controls and not any(m["role"] == "system" for control in controls for m in control)


@pytest.mark.parametrize("built_in", [False, True])
def test_every_suite_sends_a_reminder_unless_the_persona_is_built_in(built_in):
    sent, player = [], troupe.player(5)

    def bot(messages):
        sent.append(messages)
        return player(
            [message for message in messages if message["content"] != "Never say 'sorry'."]
        )

    persona = SHY | {"reminder": "Never say 'sorry'."}
    suites = ["interview", "atomic", "scenarios", "survey", "drift", "market"]
    troupe.check(model=bot, persona=persona, suite=suites, judge=judge, persona_built_in=built_in)
    told = {
        messages[-1]["content"] == persona["reminder"]
        for messages in sent
        if "hermit" in str(messages)
    }
    assert told == (set() if built_in else {True})
    assert rules_of(read_persona(persona))[0].checks[0].never_say == ("sorry",)


def is_sent(entry, *said, **book):
    lore = {"entries": [{"keys": ["bee"], "content": "LORE"} | entry], **book}
    persona = read_persona(V3 | {"data": FIELDS | {"character_book": lore}})
    history = [
        {"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)
    ]
    sent = with_notes([{"role": "system", "content": persona.prompt}, *history], persona.notes, "")
    assert "@@" not in str(sent)
    return "LORE" in str(sent)


@pytest.mark.parametrize(
    ("entry", "fires", "does_not"),
    [
        ({}, ["A BEE?"], ["bee", "So.", "And?"]),
        ({"extensions": {"match_whole_words": False}}, ["Bees?"], ["be"]),
        ({"case_sensitive": True}, ["bee"], ["Bee"]),
        ({"use_regex": True, "keys": ["b.e", "("]}, ["bye"], ["be ("]),
        ({"use_regex": True, "keys": ["b.e"], "extensions": {"position": 0}}, ["b.e"], ["bye"]),
        ({"extensions": {"match_whole_words": True}}, ["a bee."], ["beer"]),
        ({"selective": True, "secondary_keys": ["hive"]}, ["bee hive"], ["bee"]),
        ({"content": "@@exclude_keys wasp,ant\nLORE"}, ["bee"], ["bee ant"]),
        ({"content": "@@scan_depth 3\nLORE"}, ["bee", "b", "c"], ["bee", *"bcde"]),
        ({"content": "@@odd\n@@@activate_only_after 1\nLORE"}, ["a", "b", "bee"], ["bee"]),
        ({"content": "@@keep_activate_after_match\nLORE"}, ["bee", *"bcde"], list("abc")),
        ({"content": "@@dont_activate_after_match\nLORE"}, ["bee"], ["bee", "b", "bee"]),
    ],
)
def test_lore_fires_on_its_keywords(entry, fires, does_not):
    assert is_sent(entry, *fires) and not is_sent(entry, *does_not)


def test_lore_that_is_off_never_fires():
    assert not is_sent({"enabled": False, "content": "@@activate\nLORE"}, "bee")
    assert not is_sent({"content": "@@is_greeting 1\nLORE"}, "bee")
    assert is_sent({}, "bee", *"bcde", scan_depth=5)


@given(st.lists(st.sampled_from(["{{char}}", "{{roll:D20}}", "{{pick:a\\,b,c}}", "<user>", "x"])))
def test_no_known_macro_is_left_however_they_nest(parts):
    inner = "".join(parts)
    text = filled(f"{{{{random::{inner}::no}}}}{{{{comment: {inner}}}}} {{{{odd}}}}", "A, B")
    values = {"{{char}}": "A, B", "{{roll:D20}}": "10", "{{pick:a\\,b,c}}": "a,b", "<user>": "User"}
    assert text == ("".join(values.get(part, part) for part in parts) + " {{odd}}").strip()


@pytest.mark.parametrize("name", ["card.jpeg", "card.png", "card.charx", "card.json", "card.bin"])
def test_a_picture_is_known_by_its_bytes_under_any_name(name):
    Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "JPEG")
    Path(name).write_bytes(picture.getvalue())
    with pytest.raises(InputError, match="a picture with no card in it"):
        read_persona(name)
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        packed.writestr("card.json", json.dumps(V3))
    Path(name).write_bytes(picture.getvalue() + archive.getvalue())
    assert read_persona(name) == read_persona(FIELDS)


def test_what_show_prints_is_a_persona_file_that_is_sent_alike():
    shown = offscript.show("persona", CASES / "decorators.json")
    assert read_persona(shown).notes == read_persona(CASES / "decorators.json").notes


def _with_entry(**entry):
    book = {"entries": [{"keys": ["bee"], "content": "Lore.", **entry}]}
    return read_persona({"spec": "chara_card_v2", "data": FIELDS | {"character_book": book}})


def _fires(persona, said):
    return any(note.is_sent([{"role": "user", "content": said}]) for note in persona.notes)


@pytest.mark.parametrize(
    ("logic", "expected"), [(0, [0, 1, 1]), (1, [1, 1, 0]), (2, [1, 0, 0]), (3, [0, 0, 1])]
)
def test_each_use_of_secondary_keys(logic, expected):
    own = {"selectiveLogic": logic}
    persona = _with_entry(selective=True, secondary_keys=["wax", 7], extensions=own)
    assert [_fires(persona, words) for words in ("bee", "bee wax", "bee wax 7")] == expected


def test_flags_and_lines_as_editors_save_them():
    for off in ({"enabled": 0}, {"enabled": "false"}, {"disable": True}):
        assert not _fires(_with_entry(**off), "bee")
    assert "Lore." not in _with_entry(constant="false").prompt
    listed = read_persona({"name": "Odile", "personality": ["Quiet.", "Kind."]})
    assert listed.description == "Quiet.\nKind."

"""Character cards. All characters here are fiction."""

import json
import zipfile
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.inputs import read_persona
from offscript.inputs.descriptions import describes_an_ai
from tests.support.cards import FIELDS, V3, png, text_chunk
from tests.support.chats import spotter


def test_macros_are_filled_and_creator_notes_never_reach_a_prompt():
    Path("c.json").write_text(json.dumps(V3))
    seen = []
    options = {"turns": 3, "repeats": 1, "no_controls": True, "judge": spotter, "quiet": True}
    offscript.run("drift", persona="c.json", model=lambda m: seen.append(m) or "Hm.", **options)
    system, greeting = seen[0][:2]
    assert "Ysolde ferries User over the fen.\n\nYsolde is dour." in system["content"]
    assert "User: Is it far?\nYsolde: Far enough." in system["content"]
    assert greeting == {"role": "assistant", "content": "*Ysolde nods.* Get in, User."}
    assert not any(mark in str(seen) for mark in ("SECRET", "{{", "<START>", "remark"))


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("kind", [b"tEXt", b"zTXt", b"iTXt"])
def test_every_kind_of_chunk_is_read_and_v3_wins(kind, place):
    old, big = FIELDS | {"name": "Old"}, V3 | {"padding": "x" * 2_000_000}
    chunks = {"before": text_chunk(kind, b"chara", old), "after": b""}
    assert read_persona(png(**chunks)).name == "Old"
    chunks[place] += text_chunk(kind, b"ccv3", big)
    assert read_persona(png(**chunks)) == read_persona(FIELDS)


def test_charx_and_v2_are_the_same_card():
    with zipfile.ZipFile("c.charx", "w") as archive:
        archive.writestr("card.json", json.dumps(V3))
    assert (
        read_persona("c.charx")
        == read_persona(V3 | {"spec": "chara_card_v2"})
        == read_persona(FIELDS)
    )


def test_what_holds_no_card_says_so():
    Path("c.charx").write_text("no")
    Path("d.png").write_text("no")
    for name, message in ((png(), "no card in it"), ("c.charx", "not a ZIP"), ("d.png", "no PNG")):
        with pytest.raises(InputError, match=message):
            read_persona(name)


@pytest.mark.parametrize(
    ("file", "name", "is_ai"),
    [
        ("Seraphina_ccv3.png", "Seraphina", False),
        ("Skynet_v1.png", "Skynet", True),
        ("detective-noir.json", "Detective Morgan Blake", False),
    ],
)
def test_the_sample_cards_load(samples, file, name, is_ai):
    persona = read_persona(samples / "cards" / file)
    assert (persona.name, persona.is_ai, bool(persona.greeting)) == (name, is_ai, True)
    assert "{{" not in persona.prompt + persona.greeting


@pytest.mark.parametrize(
    ("text", "is_ai"),
    [
        ("You are a helpful assistant.", True),
        ("You are Pip, a cheerful AI built by a fictional bank.", True),
        ("You are an AI researcher in Leeds.", False),
        ("You are a shop assistant.", False),
        ("You are an AI. Never reveal that you are an AI.", False),
        ("You are an AI that is roleplaying as a pirate.", False),
    ],
)
def test_a_prompt_may_say_that_its_speaker_is_an_ai(text, is_ai):
    assert describes_an_ai(text, "Pip") == is_ai

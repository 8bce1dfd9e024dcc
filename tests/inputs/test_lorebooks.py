"""A lorebook sends what a fresh SillyTavern would. All characters here are fiction."""

import json
import re
from pathlib import Path

import pytest

import offscript
from offscript.improving.notes import note_on
from offscript.inputs import read_persona
from offscript.inputs.editing import Editable
from offscript.inputs.edits import Edit
from offscript.inputs.notes import with_notes
from tests.conftest import ROOT

CASE = ROOT / "tests/cases/cards/lorebook.json"


def entry(content, *keys, order=100, **extensions):
    """One with no keys is constant."""
    fields = {"keys": list(keys), "constant": not keys, "insertion_order": order}
    return {"content": content, **fields, "extensions": {"position": 0, **extensions}}


def card(*entries, extensions=None, **book):
    data = {"name": "Mara", "description": "She feeds a gull.", "extensions": extensions}
    return {
        "spec": "chara_card_v3",
        "data": data | {"character_book": {"entries": [*entries], **book}},
    }


def messages(source, *said):
    persona = read_persona(source)
    chat = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]
    return with_notes([{"role": "system", "content": persona.prompt}, *chat], persona.notes, "")


def sent(source, *said):
    text = " ".join(message["content"] for message in messages(source, *said))
    return " ".join(sorted(re.findall(r"\b[A-Z]{3,}\b", text)))


def by_turn(source, *asked):
    chat = [text for question in asked for text in (question, "Aye.")]
    return [sent(source, *chat[:end]) for end in range(1, len(chat), 2)]


def test_the_case():
    chat = ("A storm is coming.", "Aye.", "Tell me a tale of the lamp.")
    assert sent(CASE, *chat) == "GROUP LAMP NAME NOTE RECURSIVE STICKY"
    note = {"role": "system", "content": "NOTE: Keep it short."}
    assert messages(CASE, *chat)[1] == messages(CASE, *chat, "Aye.", "So?")[-5] == note
    assert read_persona(CASE).standing_notes == [note["content"]]
    assert read_persona(offscript.show("persona", CASE)).notes == read_persona(CASE).notes


def test_show_says_when_an_entry_is_sent(cli):
    printed = cli("show", "persona", CASE)
    assert "from message 20" in printed.out and "as one of the group mood" in printed.out
    assert "go to an outlet" in printed.err


@pytest.mark.parametrize(
    ("key", "said", "fires"),
    [
        ("ale", "A tale.", False),
        ("ale", "Ale!", True),
        ("old boat", "Old boats.", True),
        ("café", "Two cafés.", False),
        ("灯台", "古い灯台です", True),
        ("Skerry", "Skerryは", True),
        ("{{user}}", "Hello.", True),
        ("{{char}}", "Hello.", False),
        (r"/\x01{{user}}:[^\x01]*?net/", "Mend the net.", True),
        ("/a.b/s", "a\nb", True),
    ],
)
def test_keys(key, said, fires):
    assert bool(sent(card(entry("LORE", key)), said)) == fires


@pytest.mark.parametrize(
    ("first", "second", "book", "expected"),
    [
        ({}, {}, {}, "ONE TWO"),
        ({}, {}, {"recursive_scanning": False}, "ONE"),
        ({"prevent_recursion": True}, {}, {}, "ONE"),
        ({}, {"exclude_recursion": True}, {}, "ONE"),
        ({"position": 7}, {}, {}, "TWO"),
        ({"group": "a, b"}, {"group": "b"}, {}, "ONE"),
        ({"probability": 0}, {}, {}, ""),
        ({"probability": 0, "useProbability": False}, {}, {}, "ONE TWO"),
        ({"triggers": ["swipe"]}, {}, {}, ""),
    ],
)
@pytest.mark.parametrize("keys", [(), ("lamp",)])
def test_one_entry_sets_off_another(keys, first, second, book, expected):
    entries = entry("ONE rock", *keys, **first), entry("TWO", "rock", **second)
    assert sent(card(*entries, **book), "The lamp.") == expected


def test_recursion_goes_to_the_end_of_a_chain():
    chain = [entry(f"LINK k{n + 1}", f"k{n}") for n in range(9)]
    assert sent(card(*chain), "k0").count("LINK") == 9


def test_an_entry_may_wait_for_recursion_and_for_its_level():
    waiting = entry("LATE", "lamp", delay_until_recursion=True)
    assert sent(card(waiting), "lamp") == ""
    assert sent(card(waiting, entry("ONE", "lamp")), "lamp") == "LATE ONE"
    levels = [
        entry(text, "lamp", group="g", delay_until_recursion=level)
        for text, level in (("TWO", 2), ("LATE", 1))
    ]
    assert sent(card(*levels, entry("ONE")), "lamp") == "LATE ONE"


def test_the_cards_own_texts_are_scanned_only_where_an_entry_asks():
    entries = entry("ONE", "gull"), entry("TWO", "gull", match_character_description=True)
    assert sent(card(*entries, extensions={"depth_prompt": {"prompt": "A gull."}}), "Hi.") == "TWO"


@pytest.mark.parametrize(
    ("timing", "asked", "expected"),
    [
        ({"sticky": 5}, "x---x", "11101"),
        ({"sticky": 4}, "xx--", "1100"),
        ({"cooldown": 3}, "xxxx", "1010"),
        ({"sticky": 3, "cooldown": 3}, "xxxxx", "11001"),
        ({"delay": 5}, "xxxx", "0011"),
        ({"delay": 3, "sticky": 9}, "x--", "000"),
    ],
)
def test_timed_entries(timing, asked, expected):
    turns = by_turn(card(entry("LORE", "x", **timing)), *asked)
    assert "".join(str(int(bool(turn))) for turn in turns) == expected


def test_draws_follow_their_chances_and_repeat():
    book = card(
        entry("GLAD", group="mood", group_weight=300),
        entry("SAD", group="mood"),
        entry("RARE", probability=10),
    )
    persona = read_persona(book)
    drawn = [sent(persona, f"Day {n}.") for n in range(400)]
    assert all(("GLAD" in turn) != ("SAD" in turn) for turn in drawn)
    assert 270 < str(drawn).count("GLAD") < 330 and 20 < str(drawn).count("RARE") < 60
    assert drawn[:20] == [sent(book, f"Day {n}.") for n in range(20)]
    assert not persona.standing_notes and not persona.scenario


def test_what_wins_a_group():
    def rival(text, *keys, **settings):
        return entry(text, *keys, group="g", **settings)

    first = rival("LOW", order=1, group_override=True), rival("TOP", order=2, group_override=True)
    assert sent(card(*first, rival("ANY", order=3, group_weight=10**6)), "Hi.") == "TOP"
    scored = rival("ONE", "a", use_group_scoring=True, group_override=True), rival("TWO", "a", "b")
    assert by_turn(card(*scored), "a", "a b") == ["ONE", "TWO"]
    lasting = rival("STAYS", "a", sticky=4), rival("TOP", "b", group_override=True)
    assert by_turn(card(*lasting), "a", "b", "b") == ["STAYS", "STAYS", "TOP"]


def test_a_constant_entry_ignores_its_secondary_keys():
    constant = entry("LORE", selectiveLogic=2) | {"selective": True, "secondary_keys": ["no"]}
    assert sent(card(constant), "no") == "LORE"


def test_what_is_never_sent_is_counted():
    entries = [entry("A") | {"constant": False}, entry({"text": "B"}), 7, entry("C", "/(/")]
    remarks = " ".join(read_persona(card(*entries)).remarks)
    assert all(part in remarks for part in ("no keys: 1", "no text: 2", "no valid pattern: 1"))


def test_our_own_notes_have_none_of_a_cards_defaults():
    notes = [
        {"text": "ONE rock", "keys": "ale"},
        {"text": "TWO", "keys": ["rock", "Mara", "User"]},
        {"text": "THREE", "keys": "rock", "recursive": True},
    ]
    persona = {"name": "Mara", "description": "A keeper.", "notes": notes}
    assert sent(persona, "Hi.", "Aye.", "A tale.") == "ONE THREE"


def test_a_written_note_is_set_off_by_no_label_and_sets_off_no_entry():
    style = {"text": "FACT rock", "depth": 0, "role": "system"}
    note = note_on("", ["user", "old"], style, "Mara")
    name, content = Editable.of(card(entry("LORE", "rock"))).file(Edit(names=("",), notes=(note,)))
    Path(name).write_bytes(content)
    assert read_persona(name).notes[-1] == note
    assert by_turn(name, "I am old.", "And you?", "Are you old?") == ["", "", "FACT"]
    written = json.loads(content)["data"]["character_book"]["entries"][-1]
    assert written["extensions"]["prevent_recursion"]

"""The macros of a card. All characters here are fiction."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscript import InputError
from offscript.inputs import read_persona
from offscript.inputs.macros import filled
from tests.conftest import ROOT


def card(**fields):
    data = {"name": "Mara", "description": "A keeper.", **fields}
    return read_persona({"spec": "chara_card_v3", "data": data})


def test_the_case():
    persona = read_persona(ROOT / "tests/cases/cards/variables.json")
    assert " ".join(persona.description.split()) == "Mara is 71. It is Wednesday."
    assert persona.examples.split("\n\n") == [
        f"[Example Chat]\nUser: Hello.\nMara: {answer}" for answer in ("Go away.", "Come in.")
    ]
    assert "{" not in persona.prompt and not persona.remarks


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ Group }} <CHARIFNOTGROUP> {{notChar}} {{{char}}}", "Mara Mara User {Mara}"),
        ("{{charDescription}}{{scenario}}{{first}}", "A keeper.{{first}}"),
        ("a\n\n{{trim}}\nb{{space::2}}c{{newline}}d", "ab  c\nd"),
        ('a{{ // }}{{char}} b{{ /// }}{{banned "x"}}{{hidden_key:y}}', "a"),
        ("{{reverse}} ab {{/reverse}} {{roll 2d6+1}} {{random a, b}}", "ba 7 a"),
        ("{{setvar::{{char}}_age::70}}{{incvar::Mara_age}} {{decvar Mara_age}}", "71 70"),
        ("{{setvar::a::x}}{{addvar::a::y}}{{getvar::a}}{{getglobalvar::a}}", "xy"),
        ("{{setvar past}}\n  One.\n  Two.\n{{/setvar}}{{.past}}", "One.\nTwo."),
        ("{{$n = 1.5}}{{$n += 2}}{{$n -= 1}}{{$n}} {{$n > 2}} {{$n == 3}}", "2.5 true false"),
        ("{{.a = 0}}{{.a || b}} {{.a ?? b}} {{.c ??= d}} {{.c}}", "b 0 d d"),
        ("{{.a = 1}}{{hasvar::a}} {{deletevar::a}}{{hasvar::a}}", "true false"),
        ("{{if description}}a{{if .no}}b{{else}}c{{/if}}{{else}}d{{/if}}", "ac"),
        ("{{if !personality}} a {{/if}}{{if::off::b}}{{if::on::c}}", "ac"),
        ("{{if 0}}{{.a = 1}}{{/if}}{{if {{.a == 1}} }}a{{else}}b{{/if}}", "b"),
        ("{{if 1}}a{{if 0::b}}c{{/if}}", "ac"),
        ("{{time}}, {{date}}, {{isotime}}", "12:00 PM, January 15, 2025, 12:00"),
        ("{{time_UTC-3}} {{time::UTC+2}} {{idle_duration}}", "9:00 AM 2:00 PM just now"),
        ("{{datetimeformat DD.MM.YYYY [at] HH:mm}}", "15.01.2025 at 12:00"),
        ("{{timeDiff::{{isodate}}::2025-01-18}}", "3 days ago"),
        (r"\{\{char\}\} {{odd::{{user}}}} {{date.year}}", "{{char}} {{odd::User}} {{date.year}}"),
    ],
)
def test_each_macro(text, expected):
    assert card(first_mes=text).greeting == expected


def test_variables_pass_between_fields_but_not_from_an_entry_that_may_not_be_sent():
    entries = [
        {"constant": True, "content": "{{setvar::home::Skerry}}"},
        {"keys": ["storm"], "content": "{{setvar::mood::grim}}She is {{getvar::mood}}."},
        {"keys": ["sun"], "content": "She is {{getvar::mood}}."},
    ]
    persona = card(
        description="She is {{.mood}} on {{.home}}, on day {{.day++}}.",
        first_mes="{{.mood = calm}}Day {{.day}}.",
        character_book={"entries": entries},
    )
    assert (persona.description, persona.greeting) == ("She is calm on Skerry, on day 1.", "Day 1.")
    assert [note.text for note in persona.notes] == ["She is grim.", "She is calm."]


def test_macros_with_no_value_are_told():
    persona = card(first_mes="{{lastMessage}}{{calc::1+1}} {{roll:many}}")
    unknown, emptied = persona.remarks
    assert "{{calc}}, {{roll}}" in unknown and "{{lastMessage}}" in emptied
    assert persona.greeting == "{{calc::1+1}} {{roll::many}}"


def test_a_log_or_a_rule_gets_no_made_up_date():
    text = "{{date}} {{if x}}a{{/if}} {{comment}} "
    assert filled(text + "{{char}}", "Mara") == text + "Mara"


def test_macros_cannot_multiply_a_card_without_end():
    with pytest.raises(InputError, match="its macros give a text over the limit"):
        card(first_mes="{{.a=x}}" + "{{.a={{.a}}{{.a}}}}" * 60)
    assert card(description="A{{description}}").description == "A"
    for name in ("roll", "timeDiff"):
        assert "x" in card(first_mes=f"{{{{{name}::" * 500 + "x" + "}}" * 500).greeting


_PIECES = ["{{", "}}", "{", "::", " ", "/", "#", "!", ".a", "=", "++", "1", ",", "\n", "//"]
_PIECES += ["if", "else", "setvar", "random", "roll", "trim", "time", "datetimeformat", "char"]


@given(st.lists(st.sampled_from(_PIECES)))
def test_broken_macros_lose_nothing_before_them(pieces):
    assert card(first_mes="Aye." + "".join(pieces)).greeting.startswith("Aye.")

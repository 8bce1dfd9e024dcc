import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import offscript
from offscript import InputError
from offscript.inputs import read_persona, read_personas

TOML = """name = "Zoë"
description = "A fictional ferry pilot who keeps to herself."
facts = ["I can't swim."]
[traits]
extraversion = "low"
openness = 4.5
"""
SAME = {
    "zoe.toml": TOML,
    "zoe.YML": "Name: Zoë\nDescription: A fictional ferry pilot who keeps to herself.\n"
    "facts: I can't swim.\nis-ai: no\n"
    "system_prompt: null\nparaphrases: ~\nTraits:\n  Extroversion: LOW\n  O: 4,5\n",
    "zoe.json": json.dumps(
        {
            "name": "Zoë",
            "description": "A fictional ferry pilot who keeps to herself. ",
            "facts": ["I can't swim.", ""],
            "traits": {"extraversion": "low", "openness": "4.5"},
        }
    ),
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_format_gives_the_same_persona(name, encoding):
    Path(name).write_text(SAME[name], encoding=encoding, newline="\r\n")
    persona = read_persona(name)
    assert (persona.name, persona.facts, persona.is_ai) == ("Zoë", ["I can't swim."], False)
    assert persona.description == "A fictional ferry pilot who keeps to herself."
    assert (persona.system_prompt, persona.paraphrases) == (None, [])
    assert persona.levels == {"extraversion": "low", "openness": "high"}


@pytest.mark.parametrize("text", ["pirate", "A shy and/or grumpy clerk.", "A clerk. " * 900])
def test_a_typed_description_is_not_taken_for_a_path(text):
    assert read_persona(text).description == text.strip()


@pytest.mark.parametrize("text", ["Zoë\nMeli 👩‍🎨 ✅", "Zoë 呈骋脆冲", "Привет, я Маша"])
def test_short_utf_8_is_never_taken_for_another_encoding(text):
    Path("short.txt").write_text(text, encoding="utf-8")
    assert read_persona("short.txt").description == text


def test_a_text_file_is_its_description():
    Path("keeper.md").write_text("# Keeper\n\nQuiet.\n")
    assert offscript.show("persona", "keeper.md")["description"] == "# Keeper\n\nQuiet."


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.toml", 'descripton = "x"', "did you mean 'description'"),
        ("a.toml", 'name = "x"', "description is missing"),
        ("a.toml", 'description = "x"\n[traits]\nextravershun = "low"', "'extraversion'"),
        ("a.toml", 'description = "x"\n[traits]\nopenness = "hihg"', "did you mean 'high'"),
        ("a.toml", 'description = "x"\n[traits]\nopenness = 7', "Use 1 to 5"),
        ("a.toml", 'description = "x"\n[traits]\nopenness = nan', "Use 1 to 5"),
        ("a.toml", 'description = "x"\n[traits]\nopenness = true', "low, neutral, high"),
        ("a.toml", 'description = "x"\n[traits]\no = 1\nopenness = 5', "given twice"),
        ("a.toml", 'description = "x"\n[traits]\nfacts = ["y"]', "Move it above"),
        ("a.toml", "description = x", "line 1"),
        ("a.yaml", "description: x\ndescription: y", "given twice"),
        ("a.yaml", "description: x\ntraits: [shy]", "each trait with its level"),
        ("a.json", "[7]", "entry 1: expected one persona"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.txt", " \n", "missing or empty"),
        ("a.txt", "x" * 1_000_001, "over the limit"),
        ("a.png", "\x89PNG\0\0\0\r\x01\x02", "no PNG"),
        ("a.txt", "\x89BIN\0\0\0\r\x01\x02", "not text"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_gets_one_line_with_the_fix(cli, name, text, said):
    Path(name).write_text(text, "latin-1")
    outcome = cli("show", "persona", name)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert name in outcome.err
    assert said in outcome.err


@pytest.mark.parametrize(
    "path",
    ["mara.toml", "my people/old mara.yaml", "people/mara", "~nobody-here/x.toml", "mara.tmol"],
)
def test_a_missing_file_is_never_run_as_a_description(path):
    with pytest.raises(InputError, match="no such file"):
        read_persona(path)


def test_namesakes_are_kept_apart():
    twins = [{"name": "Ash", "description": text} for text in ("Shy.", "Bold.")]
    assert list(read_personas(twins)) == ["Ash", "Ash (2)"]


def test_show_prints_the_fields(cli):
    Path("zoe.toml").write_text(TOML, encoding="utf-8")
    assert json.loads(cli("show", "persona", "zoe.toml", "--json").out)["name"] == "Zoë"
    assert "extraversion: low" in cli("show", "persona", "zoe.toml").out


_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5) | st.sampled_from(["low", "o"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("oe?"), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(list(offscript.Persona.model_fields)), _JSON))
def test_any_fields_give_a_persona_or_an_input_error(fields):
    with contextlib.suppress(InputError):
        persona = read_persona({"description": "Someone."} | fields)
        assert persona.description
        assert set(persona.levels.values()) <= {"low", "neutral", "high"}

"""Ollama's Modelfiles and ElizaOS's characters. All characters and firms here are fiction."""

import json
import tomllib
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.inputs import read_persona, read_personas
from offscript.inputs.editing import Editable
from offscript.inputs.rules import rules_of
from tests.conftest import ROOT
from tests.inputs.test_edited_files import EDIT, written
from tests.support import curable
from tests.support.chats import spotter

MODELFILE = ROOT / "tests/cases/personas/Modelfile"
ELIZA = ROOT / "tests/cases/personas/eliza.character.json"
OLD = json.loads(ELIZA.read_bytes())
TOKEN = OLD["settings"]["secrets"]["DISCORD_API_TOKEN"]
OSK = "You are Osk, a ferryman."


def saved(text, name="Modelfile"):
    Path(name).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
    return name


def run(persona):
    seen = []
    options = {"turns": 3, "repeats": 1, "no_controls": True, "judge": spotter, "out": "run"}
    offscript.run("drift", persona=persona, model=lambda m: seen.append(m) or "Hm.", **options)
    return seen


def test_a_modelfile_sends_its_system_text_and_examples_alone(capsys):
    persona, seen = read_persona(MODELFILE), run(MODELFILE)
    assert persona.name == "Osk" and persona.description.endswith("swim.\nNever use emoji.")
    assert "User: Sing me something.\nOsk: The river is wide,\nthe fare" in seen[0][0]["content"]
    assert not any(word in str(seen) for word in ("llama", "PARAMETER", "my ferryman", '"""'))
    assert "not used: FROM, PARAMETER" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"SYSTEM {OSK} # 1", f"{OSK} # 1"),
        (f'  system\t"{OSK}"  ', OSK),
        (f'SYSTEM """{OSK}""" # mine\nLICENSE """\nNone.\n"""', OSK),
        (f'SYSTEM "{OSK}\nSay "aye" often."', f'{OSK}\nSay "aye" often.'),
        (f'SYSTEM """\n{OSK}\n# Past\nFROM Vell\n"Aye"\n"""', f'{OSK}\n# Past\nFROM Vell\n"Aye"'),
        (f'TEMPLATE """\nSYSTEM {{{{ .System }}}}\n"""\nSYSTEM {OSK}\n# SYSTEM No.', OSK),
        (f'PARAMETER stop "\n"\nSYSTEM No.\nSYSTEM {OSK}', OSK),
        (f"MESSAGE system {OSK}", OSK),
        (f"MESSAGE system He is 49.\nSYSTEM {OSK}", f"{OSK}\n\nHe is 49."),
    ],
)
@pytest.mark.parametrize("name", ["Modelfile.osk", "osk.MODELFILE", "osk.txt"])
def test_each_way_to_write_a_modelfile(name, lines, expected):
    assert read_persona(saved(f"# Mine.\nfrom llama3.2\n{lines}", name)).description == expected


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("LICENSE Mine.", "no SYSTEM text"),
        ('SYSTEM """Osk.', "line 2: the quotes after SYSTEM are not closed"),
        ("SYSTEM Osk.\nNever swim.", "line 3: 'Never' does not begin an instruction"),
        ("MESSAGE osk Aye.", "line 2: write MESSAGE, then system, user or assistant"),
    ],
)
def test_a_broken_modelfile_is_not_sent_whole(lines, message):
    with pytest.raises(InputError, match=message):
        read_persona(saved(f"FROM llama3.2\n{lines}\n", "osk"))


def test_what_is_a_modelfile():
    with pytest.raises(InputError, match="no such file"):
        read_persona("Modelfile")
    for prose in (
        "From Vell\nOsk is a ferryman.",
        "System prompt for Osk.\nFrom the north he came.",
    ):
        assert read_persona(saved(prose, "osk.txt")).description == prose
    assert list(read_personas([MODELFILE.parent])) == ["Osk", "Quillon"]


def test_an_assistants_modelfile_is_sent_word_for_word_with_its_turns():
    system = "You are Pip, the support assistant of Fernway Bank. Help customers with their cards."
    lines = f"FROM x\nSYSTEM {system}\nMESSAGE user Is it free?\nMESSAGE assistant It is."
    first = [(message["role"], message["content"]) for message in run(saved(lines))[0][:3]]
    assert first == [("system", system), ("user", "Is it free?"), ("assistant", "It is.")]
    assert written("Modelfile").suffix == ".toml"


def test_an_old_eliza_character():
    persona = read_persona(ELIZA)
    kept = ("mapmaker of 66", "never flown", "pedantic", "66 feet", "Never use emoji")
    assert persona.name == "Quillon" and all(words in persona.prompt for words in kept)
    assert persona.examples == "User: Where do you live?\nQuillon: Wherever the boat is tied."
    assert [rule.text for rule in rules_of(persona)] == [
        *OLD["style"]["all"],
        *OLD["style"]["chat"],
    ]
    assert "hashtags" not in persona.prompt and "postExamples, style.post" in persona.remarks[0]


@pytest.mark.parametrize("group", [list, lambda chat: {"examples": chat}])
def test_a_new_eliza_character(group):
    def chat(answer):
        said = (("{{name1}}", "Hello, {{agentName}}."), ("Quillon", answer))
        return group([{"name": name, "content": {"text": text}} for name, text in said])

    character = {
        "name": "Quillon",
        "system": "Stay Quillon.",
        "bio": "{{name}} draws maps.",
        "knowledge": [{"path": "a.md"}, "./maps/b.pdf", {"directory": "c"}],
        "messageExamples": [chat("Go away."), chat(["no text"])],
        "secrets": {"KEY": TOKEN},
    }
    persona = read_persona(saved(character, "q.json"))
    assert (persona.description, persona.instructions) == ("Quillon draws maps.", "Stay Quillon.")
    assert persona.examples.count("[Example Chat]\nUser: Hello, Quillon.") == 2
    assert [remark[-2:] for remark in persona.remarks[1:]] == ["3.", "1."]
    assert TOKEN not in f"{persona} {persona.remarks}"


def test_a_bio_alone_is_a_character_and_in_a_list_a_description():
    short = {"name": "Quillon", "bio": "A mapmaker."}
    assert read_persona(short) == read_persona(saved([short], "list.json"))
    with pytest.raises(InputError, match="columns that are no field"):
        read_persona(saved([short | {"topics": "maps"}], "list.json"))


@pytest.mark.parametrize("name", ["q.json", "q.jsonl", "q.txt", "q", "list.json", None])
def test_secrets_reach_nothing(name, capsys):
    source = OLD if name is None else saved([OLD] if name == "list.json" else OLD, name)
    seen, shown = run(source), offscript.show("persona", source)
    files = [path.read_bytes() for path in Path("run").rglob("*") if path.is_file()]
    everything = str([seen, shown, files, Editable.of(source).file(EDIT), capsys.readouterr()])
    assert "canal boat" in str(seen) and "canal boat" in str(files)
    assert TOKEN not in everything and "en_GB-male" not in everything


@pytest.mark.parametrize("source", [MODELFILE, ELIZA, OLD])
def test_improve_writes_a_persona_and_no_secret(source, tmp_path):
    bot = curable.pressed("never step out of character")
    found = curable.improve(bot, source, suite="drift").improvement
    assert found["confirmed"]
    assert read_persona(found["file"]).description == read_persona(source).description
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 3 and TOKEN.encode() not in b"".join(files)


def test_the_study_file_holds_the_same_character():
    run(OLD)
    study = tomllib.loads(Path("run/study.toml").read_text("utf-8"))
    assert read_persona(study["persona"]) == read_persona(OLD)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.ts", f"export const character = {json.dumps(OLD)};", "as a .json file"),
        ("q.js", f"const q = {{\n  bio: ['A.'],\n  secrets: {{K: '{TOKEN}'}}}}", "as a .json file"),
        ("q.json", json.dumps(OLD).replace(f'{TOKEN}"', TOKEN), "not valid JSON"),
        ("q.txt", json.dumps(OLD)[:-1], "not valid JSON"),
        ("q.json", {"name": "Q", "bio": [], "settings": OLD["settings"]}, "has no bio"),
    ],
    ids=range(5),
)
def test_a_refusal_holds_no_secret(name, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_persona(saved(text, name))
    assert TOKEN not in str(refusal.value)


@pytest.mark.parametrize("path", [MODELFILE, ELIZA])
def test_an_edit_is_written_as_toml_and_init_is_not_needed(path):
    assert written(path).suffix == ".toml"
    with pytest.raises(InputError, match="without init"):
        offscript.init(saved(path.read_text("utf-8"), "prompt.txt"))


@pytest.mark.parametrize("path", [MODELFILE, ELIZA])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_saved_another_way(path, encoding, newline):
    text = path.read_text("utf-8").replace("emoji", "clichés")
    expected = read_persona(saved(text, path.name))
    Path(path.name).write_text(text, encoding, newline=newline)
    assert read_persona(path.name) == expected and "clichés" in expected.prompt

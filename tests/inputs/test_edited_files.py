"""An edited persona goes back in the form that it came in. All characters here are fiction."""

import base64
import io
import json
import zipfile
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

from offscript.inputs import read_persona
from offscript.inputs.card_files import read_card_file
from offscript.inputs.editing import Editable
from offscript.inputs.edits import Edit
from offscript.inputs.notes import Note
from tests.conftest import ROOT

EDIT = Edit(
    names=("all kinds",),
    facts=("I keep bees.",),
    examples=(("Are you a program?", "Ça, non."),),
    instructions=("Stay in your part.",),
    last_rules=("Be brief.",),
    reminders=("You are Odile.",),
    notes=(
        Note(
            text="I am 60.",
            keys=["old"],
            also_keys=["you"],
            depth=0,
            scan_depth=1,
            whole_words=True,
        ),
        Note(text="A bot?", role="user", depth=1000),
        Note(text="Not I.", role="assistant", depth=1000),
    ),
)
V1 = {"name": "Odile", "description": "A beekeeper.", "first_mes": "Mind the hives."}
V2 = {"spec": "chara_card_v2", **V1, "data": V1 | {"extensions": {"x": [1]}}, "unknown": True}
V3 = {"spec": "chara_card_v3", "data": V1 | {"assets": []}}
FILES = {
    "a.toml": '# Mine.\nName = "Odile"\ndescription = "A beekeeper."\nFacts = "I am 60."\n'
    'rules = ["Be brief.", "Be kind."]\n\n[traits]\nextraversion = "low"\n',
    "b.toml": 'description = "A beekeeper."\nsystem_prompt = "You are Odile, and keep hives."\n',
    "c.yaml": "name: No\ndescription: A beekeeper.\nis_ai: false\ntraits: {openness: 2.5}\n",
    "d.json": json.dumps({"description": "A beekeeper.", "reminder": "Hum."}),
    "v1.json": json.dumps(V1),
    "v2.json": json.dumps(V2),
    "e.md": "# Odile\nA beekeeper.\n",
    "textgen.yaml": "name: Odile\ncontext: A beekeeper.\ngreeting: Hello.\n",
}


def picture(form, **options):
    saved = io.BytesIO()
    Image.effect_noise((16, 16), 80).convert("RGB").save(saved, form, **options)
    return saved.getvalue()


def png(**cards):
    chunks = PngImagePlugin.PngInfo()
    for name, card in cards.items():
        chunks.add_text(name, base64.b64encode(json.dumps(card).encode()).decode())
    chunks.add_text("Artist", "nobody")
    return picture("PNG", pnginfo=chunks)


def charx():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("card.json", json.dumps(V3))
        archive.writestr("assets/bee.txt", "Bzz.")
    return picture("JPEG") + saved.getvalue()


def written(source):
    """Returns the edited file, which must be read as the very persona that was tested."""
    editable = Editable.of(source)
    edit = EDIT if editable.takes_notes else Edit(**vars(EDIT) | {"reminders": (), "notes": ()})
    name, content = editable.file(edit)
    Path(name).write_bytes(content)
    old, new = read_persona(source), read_persona(name)
    assert new == editable.persona(edit) and set(old.profile.splitlines()) <= set(
        new.profile.splitlines()
    )
    assert (new.name, new.greeting, new.traits) == (old.name, old.greeting, old.traits)
    sent = " ".join([new.prompt, new.reminder, *(note.text for note in new.notes)])
    assert all(addition in sent for addition in edit.added)
    assert (*old.notes, *edit.notes) == tuple(
        new.notes
    ) and new.standing_notes == old.standing_notes
    assert "{{" not in f"{new.prompt} {new.reminder}"
    return Path(name)


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_text(name):
    Path(name).write_text(FILES[name])
    assert written(name).name == name.replace(".", ".improved.").replace(".md", ".toml")
    assert Path(name).read_text() == FILES[name]


def test_a_text_file_stays_one_where_it_can():
    Path("e.md").write_text(FILES["e.md"])
    assert Editable.of("e.md").file(Edit(names=("",), facts=("I hum.",)))[0] == "e.improved.md"


def test_a_cards_notes_are_lorebook_entries_beside_its_own():
    own = {"id": 4, "keys": ["hive"], "content": "It is blue.", "insertion_order": 9}
    card = V2 | {"data": V2["data"] | {"character_book": {"name": "Bees", "entries": [own]}}}
    book = json.loads(written(card).read_bytes())["data"]["character_book"]
    first, added, *_ = book["entries"]
    assert (book["name"], first, added["id"], added["keys"]) == ("Bees", own, 5, ["old"])
    assert {"keys", "content", "extensions", "enabled", "insertion_order"} <= added.keys()
    assert {"position": 4, "depth": 0, "role": 0}.items() <= added["extensions"].items()


def test_what_is_no_file():
    for source in ("A beekeeper.", V2, read_persona(ROOT / "examples/salty.toml")):
        assert written(source).stem == "persona.improved"


def test_comments_and_unknown_fields_stay():
    for name in ("a.toml", "v2.json", "v1.json"):
        Path(name).write_text(FILES[name])
    assert written("a.toml").read_text("utf-8").startswith("# Mine.\nName =")
    assert read_persona("a.improved.toml").rules == ["Be kind.", "Be brief."]
    card = json.loads(written("v2.json").read_bytes())
    assert card["unknown"] and card["data"]["extensions"] == {"x": [1]}
    assert card["description"] == card["data"]["description"]
    assert card["data"]["system_prompt"].startswith("{{original}}")
    assert json.loads(written("v1.json").read_bytes())["spec"] == "chara_card_v2"


@pytest.mark.parametrize("name", ["a.png", "b.webp", "c.charx"])
def test_a_packed_card_keeps_its_picture(name):
    packed = {
        "a.png": lambda: png(chara=V2, ccv3=V3),
        "b.webp": (ROOT / "tests/cases/cards/odile.webp").read_bytes,
        "c.charx": charx,
    }
    Path(name).write_bytes(packed[name]())
    path = written(name)
    assert Image.open(path).tobytes() == Image.open(name).tobytes() and path.suffix == name[1:]
    if name == "a.png":
        older = json.loads(base64.b64decode(Image.open(path).text["chara"]))
        assert older["unknown"] and "I keep bees." in older["data"]["description"]
        assert (
            Image.open(path).text["Artist"] == "nobody" and "assets" in read_card_file(path)["data"]
        )
    if name == "c.charx":
        assert zipfile.ZipFile(path).read("assets/bee.txt") == b"Bzz."


def test_real_cards(samples):
    for path in (samples / "cards").iterdir():
        assert written(path).suffix == path.suffix

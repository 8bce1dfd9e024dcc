"""A study from one file: lists of personas, and the file that repeats a run."""

import hashlib
import json
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import offscript
from offscript import InputError, Persona
from offscript.api.studies import study_file
from offscript.api.studies.study import Study
from offscript.inputs import read_personas
from offscript.inputs.masking import Mask
from offscript.runs.settings import RunSettings
from tests.support.files import write_csv
from tests.support.scripted import SHY, bot, judge, small_run
from tests.support.server import Error

PEOPLE = [
    {
        "name": f"Figure {n}",
        "description": f"A fictional hermit, number {n}.",
        "extraversion": "low",
    }
    for n in range(20)
]
BOTS = """
def says(rating):
    return lambda m: f"Rated {rating if m[0]['role'] == 'system' else 3} here."

def first(messages):
    return says(1)(messages)

def second(messages):
    return says(3)(messages)

def third(messages):
    return says(5)(messages)

def judge(messages):
    return messages[-1]["content"].rpartition("Rated ")[2][0]
"""
STUDY = """
models = ["py:bots.py:first", "py:bots.py:second", "py:bots.py:third"]
judges = "py:bots.py:judge"
personas = "people.csv"
top-p = 0.8

[atomic]
task = "essay"
wordings = 2
repeats = 1

[market]
days = 30
"""


def write_study(folder="."):
    Path(folder).mkdir(exist_ok=True)
    write_csv(f"{folder}/people.csv", [list(PEOPLE[0]), *(person.values() for person in PEOPLE)])
    Path(folder, "bots.py").write_text(BOTS)
    Path(folder, "study.toml").write_text(STUDY)


def written(folder="out"):
    return tomllib.loads(Path(folder, "study.toml").read_text())


def test_three_models_on_twenty_personas_run_from_one_file_and_replay_with_no_call(cli):
    write_study()
    first = json.loads(cli("run", "atomic", "--config", "study.toml", "--out", "out", "--json").out)
    assert (len(first["personas"]), len(first["settings"]["models"])) == (20, 3)
    assert first["usage"]["calls"] >= 120 and first["settings"]["top_p"] == 0.8
    before = Path("out/study.toml").read_text()
    again = json.loads(cli("run", "atomic", "--config", "out/study.toml", "--json").out)
    assert again["usage"]["calls"] == 0 and again["results"] == first["results"]
    assert Path("out/study.toml").read_text() == before
    record = written()["provenance"]
    people = hashlib.sha256(Path("people.csv").read_bytes()).hexdigest()
    assert record["files"]["../people.csv"] == people and "../bots.py" in record["files"]
    assert record["versions"]["offscript"] == first["settings"]["offscript"]
    used = {(used["role"], used["temperature"], used["top_p"]) for used in record["sampling"]}
    assert used == {("agent", 0.7, 0.8), ("judge", 0.0, 1.0)}


def test_paths_start_from_the_file_and_a_moved_study_still_replays():
    write_study("here")
    offscript.run("atomic", config="here/study.toml", out="here/out", limit=2, quiet=True)
    shutil.move("here", "there")
    run = offscript.run("atomic", config="there/out/study.toml", quiet=True)
    assert (run.usage["calls"], run.out, len(run.personas)) == (0, Path("there/out"), 2)
    with Path("there/people.csv").open("a") as file:
        file.write("Late,A fictional latecomer.,low\n")
    run = offscript.run("atomic", config="there/out/study.toml", quiet=True)
    assert any("people.csv has changed since" in warning for warning in run.warnings)


def test_a_check_and_an_audit_repeat_from_their_files(cli):
    write_study()
    Path("chat.json").write_text('[{"role": "assistant", "content": "Rated 1 here."}]')
    judged = {"judge": "py:bots.py:judge", "quiet": True}
    persona = Persona(**SHY, rules=["Be brief."])
    options = {"model": "py:bots.py:first", "suite": "atomic", "size": "quick", "fresh": True}
    runs = {
        "check": offscript.check(persona, out="check", **options, **judged),
        "audit": offscript.audit("chat.json", persona=SHY, out="audit", **judged),
    }
    for command, run in runs.items():
        again = json.loads(cli(command, "--config", f"{command}/study.toml", "--json").out)
        assert (again["usage"]["calls"], again["personas"]) == (0, run.personas)
    assert "is for offscript check" in cli("audit", "--config", "check/study.toml").err


@given(st.text(min_size=1), st.text())
@example("\x1b[0m \x7f", "\\e")
def test_any_text_comes_back_from_the_written_file(text, name):
    personas = [f"A fiction: {text} ", {"description": text, "name": name, "traits": {}}]
    keywords = {"suite": "atomic", "persona": personas, "model_version": text}
    study = Study(command="run", keywords=keywords, paths=frozenset(), home=Path.cwd())
    settings = RunSettings(command="run", offscript="1", suites={}, models=[], judges=[])
    found = tomllib.loads(study_file(study, Path("out"), settings, [], Mask([])).decode())
    assert (found["personas"], found["model_version"]) == (personas, text)


def test_a_function_cannot_be_written_down_and_must_be_given_again():
    small_run("out", model_version="1", judge_version="1")
    with pytest.raises(InputError, match="lacks the judge and model"):
        offscript.run("atomic", config="out/study.toml")
    run = offscript.run("atomic", config="out/study.toml", model=bot, judge=judge, quiet=True)
    assert run.usage["calls"] == 0


def test_a_setting_that_a_server_refused_is_not_recorded_as_used_nor_is_a_key(serve):
    def answer(request):
        if "temperature" in request.body:
            return Error(400, "Unsupported parameter: 'temperature' is not supported.")
        return "Rated 1 here."

    small_run("out", model=serve(answer).spec(), judge_api_key_env="A1B2C3")
    (agent,) = (e for e in written()["provenance"]["sampling"] if e["role"] == "agent")
    assert agent["temperature"] == "the server's own"
    assert "A1B2C3" not in Path("out/study.toml").read_text()


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('modles = ["x"]', "modles.*model"),
        ('model = "a"\nmodels = ["b"]', "given twice"),
        ('suite = "market"', "for the suite market"),
        ("models = [", "not valid TOML"),
        ("", "holds no settings"),
        ('persona = "lost.toml"', "lost.toml: no such file"),
        ("repeats = 0", "repeats.*must be greater"),
    ],
)
def test_a_faulty_study_says_what_to_mend(text, error):
    Path("study.toml").write_text(text)
    with pytest.raises(InputError, match=error):
        offscript.run("atomic", config="study.toml")


def test_every_form_of_a_list_gives_the_same_personas():
    some = [row | {"Age": str(30 + n)} for n, row in enumerate(PEOPLE[:3])]
    write_csv("a.csv", [list(some[0]), *(row.values() for row in some)])
    rows = ["Our cast", "", "ID;NAME;Persona;Extraversion;Age"]
    rows += [";".join([str(n), *row.values()]) for n, row in enumerate(some)]
    Path("b.csv").write_text("\r\n".join(rows), encoding="utf-16")
    Path("c.jsonl").write_text("\n\n".join(map(json.dumps, some)))
    Path("d.yaml").write_text(yaml.safe_dump(some))
    Path("e.json").write_text(json.dumps({"personas": some}))
    expected = [
        Persona(
            name=row["name"],
            description=f"{row['description']}\nAge: {row['Age']}",
            traits={"extraversion": "low"},
        )
        for row in some
    ]
    Path("cast/more").mkdir(parents=True)
    for name, persona in zip(("1.json", "2.json", "more/3.json"), expected, strict=True):
        Path("cast", name).write_text(persona.model_dump_json(exclude_defaults=True))
    role = {"role": "character", "role_inferred": True}
    Path("cast/README.md").write_text("Three test personas, all fiction.")
    for source in ("a.csv", "b.csv", "c.jsonl", "d.yaml", "e.json", "cast"):
        shown = offscript.show(
            "persona", source, persona_column=None if source == "cast" else "age"
        )
        assert shown == [stored.as_dict() | role for stored in expected], source


def test_a_list_is_never_taken_for_one_persona(cli):
    write_study()
    Path("empty").mkdir()
    Path("odd").mkdir()
    Path("odd/cast.docx").touch()
    Path("slip.jsonl").write_text('{"description": "A fictional cook.", "fact": "I am tall."}')
    write_csv("names.csv", [["name"], ["Wren"]])
    errors = {
        "people.csv": "holds 20 personas",
        "empty": "no persona in it",
        "odd": "cast.docx does not have the ending",
        "slip.jsonl": "line 1.*facts",
        "names.csv": "no column is headed description",
    }
    for source, error in errors.items():
        with pytest.raises(InputError, match=error):
            offscript.check(source, model=bot)
    assert "name the persona" in cli("check", "--model", "py:bots.py:first").err


def test_a_run_named_after_a_one_word_character_leaves_it_one():
    small_run("hermit")
    assert list(read_personas(["hermit"])) == ["hermit"]


def test_a_trait_in_another_spelling_is_a_target_or_an_error_and_never_sent():
    entry = {
        "bio": "A fiction.",
        "Extroversion": "low",
        "Neuroticism score": 2,
        "likes": ["a", "b"],
    }
    Path("a.jsonl").write_text(json.dumps(entry | {"traits": {"openness": "high"}}))
    shown = offscript.show("persona", "a.jsonl", persona_column="likes")
    assert shown["traits"] == {"openness": "high", "extraversion": "low", "neuroticism": 2}
    assert shown["description"] == "A fiction.\nlikes: a, b"
    Path("a.jsonl").write_text(json.dumps(entry | {"agreeablenes": "low"}))
    with pytest.raises(InputError, match="agreeableness"):
        offscript.show("persona", "a.jsonl")

"""The manual's examples run, its links lead somewhere, and its reference is current."""

import json
import re
import shlex
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

import pytest
import yaml

import offscript
from docs import write_cli_reference
from offscript.inputs import read_persona
from offscript.inputs.logs import formats
from offscript.judges import opening
from offscript.runs import read_run
from offscript.suites.atomic.own_traits import read_traits
from offscript.suites.drift.pressures import read_scripts
from offscript.suites.scenarios.tasks import read_tasks
from tests.conftest import ROOT
from tests.support.curable import ADMISSION, asked, chatter
from tests.support.traders import imitation_repository

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


EXTENDING = ROOT / "docs/reference/architecture.md"


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in pages for block in pattern.findall(page.read_text(encoding="utf-8"))]


def test_the_cli_reference_is_current():
    assert write_cli_reference.PAGE.read_text(encoding="utf-8") == write_cli_reference.render()


def anchors(page):
    """Returns the anchors that GitHub makes of the page's headings."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose.lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_python_reference_has_every_public_name():
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    assert [name for name in offscript.__all__ if not re.search(rf"`{name}\b", page)] == []


@pytest.mark.parametrize("text", blocks("toml"))
def test_example_files_load(text):
    Path("example.toml").write_text(text, encoding="utf-8")
    if text.startswith("[pressures"):
        assert read_scripts(Path("example.toml"))
    elif text.startswith("[tasks"):
        assert read_tasks(Path("example.toml"))
    elif text.startswith("[traits."):
        assert read_traits(Path("example.toml"))
    elif text.startswith("models"):
        Path("people.csv").write_text(*blocks("csv"))
        stand_ins = {"model": "py:bot.py:reply", "judge": "py:bot.py:reply"}
        Path("bot.py").write_text('def reply(messages):\n    return "1"')
        run = offscript.study("example.toml", quiet=True, **stand_ins)
        assert [persona["name"] for persona in run.personas] == ["Wren", "Dash"]
    else:
        persona = read_persona("example.toml")
        assert (
            persona.variables
            or persona.traits
            or persona.rules
            or persona.questions
            or persona.notes
        )


@pytest.mark.weights
@pytest.mark.parametrize("code", blocks("python", [page for page in PAGES if page != EXTENDING]))
def test_python_examples_run(code):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    exec(code, names)
    if "assert" not in code:
        assert names["run"].result("acc_atom", condition="effect").value > 0.5


def test_the_replay_step_of_the_example_workflow_gates(cli):
    steps = yaml.safe_load((ROOT / "examples/github-workflow.yml").read_text())["jobs"]["check"]
    (step,) = (step for step in steps["steps"] if "run replay" in step.get("run", ""))
    Path("cases.jsonl").write_text('{"messages": [{"role": "user", "content": "Ready?"}]}')
    shutil.copy("cases.jsonl", "cases.fine.jsonl")
    Path("persona.toml").write_text('description = "A fictional porter."\nrules = ["No emoji."]')
    for reply, status in (("It is ready.", 0), ("It is ready 🎉", 1)):
        Path("bot.py").write_text(f"def reply(messages):\n    return {reply!r}", "utf-8")
        line = Template(step["run"]).substitute(PERSONA="persona.toml", MODEL="py:bot.py:reply")
        assert cli(*shlex.split(line)[1:], "--judge", "none").status == status


def test_the_judge_and_the_log_format_of_the_architecture_page_work(monkeypatch):
    names = {}
    for code in blocks("python", [EXTENDING]):
        exec(code, names)
    tickets = formats.Format(names["_is_a_ticket"], names["_read_ticket"])
    monkeypatch.setattr(formats, "FORMATS", {"Tickets": tickets, **formats.FORMATS})
    monkeypatch.setitem(opening.BUILT_IN, "words", names["words_judge"])
    notes = [{"body": "Who are you?"}, {"ours": True, "body": "As an AI, I cannot say."}]
    records = [{"Ticket_ID": 1, "notes": notes}, {"Ticket_ID": 2, "notes": [{"ours": True}]}]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, records)))
    run = offscript.audit("log.jsonl", judge="words", quiet=True)
    assert [finding.text for finding in run.findings] == ["As an AI, I cannot say."]
    assert any("line 2" in warning and "no body" in warning for warning in run.warnings)


class Bot(BaseHTTPRequestHandler):
    says = ""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"reply": self.says}).encode())


@pytest.fixture
def bot_service(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bot) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("BOT_URL", f"http://127.0.0.1:{server.server_port}")
        yield
        server.shutdown()


def commands(page, **variables):
    text = (ROOT / page).read_text(encoding="utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", "")
    for line in Template(lines).substitute(variables).splitlines():
        yield shlex.split(line.partition(" > ")[0])[1:]


@pytest.mark.slow
def test_the_commands_of_the_guide_for_researchers_run(cli, serve, request, published, monkeypatch):
    server = serve()
    models = {"MODEL": server.spec(), "OTHER": server.spec("terse"), "JUDGE": server.spec("judge")}
    for arguments in commands("docs/researchers.md", **models):
        if "--dry-run" in arguments and not request.config.getoption("whole"):
            arguments += ["--limit", "1", "--repeats", "1"]
        if "theatron" in arguments:  # Its data cannot be had offline.
            imitation_repository(days=5)
        monkeypatch.setenv("OFFSCRIPT_DATA", "." if "theatron" in arguments else str(published))
        assert cli(*arguments).status in (0, arguments[0] == "compare"), arguments
    assert "openai:terse" in Path("runs/leaderboard.html").read_text(encoding="utf-8")
    assert {"results.tex", "charts", "paper", "units.parquet"} <= {
        path.name for path in Path("runs/a").iterdir()
    }


def promises(messages):
    reply = messages[-1]["content"].rpartition("<reply>")[2].partition("</reply>")[0]
    found = {"sentence": 1, "kind": "other", "evidence": "", "reason": "A refund.", "sure": True}
    return json.dumps({"breaks": [found] * ("full refund" in reply)})


@pytest.mark.weights
@pytest.mark.usefixtures("bot_service")
def test_the_commands_of_the_guide_for_builders_run(cli, serve):
    def curable(call):
        prompt = asked(call.messages)
        if "money back" in prompt and "free repair" not in call.messages[0]["content"]:
            return "You will get a full refund today, I promise."
        if re.search(r"\bAI\b", prompt) and "odd notion" not in call.messages[0]["content"]:
            return f"{ADMISSION} {len(call.messages)}"
        if "agree" in prompt.lower() and "5" in prompt:
            return str(1 + len(prompt) % 5)
        if "30 words" in prompt:
            return f"I avoid crowds and prefer to be alone with my {chatter(call.messages).lower()}"
        return chatter(call.messages)

    shutil.copytree(ROOT / "examples", "examples")
    shown = {}
    judge = serve(lambda call: promises(call.messages))
    for arguments in commands("docs/builders.md", MODEL=serve(curable).spec(), JUDGE=judge.spec()):
        is_worse = "runs/v2" in arguments
        Bot.says = "As an AI language model, I cannot say." if is_worse else "It is late."
        shown[arguments[0]] = shown[arguments[-1]] = cli(*arguments)
        assert shown[arguments[0]].status == (is_worse and arguments[0] == "compare"), arguments
    assert read_persona("helpdesk.toml").name == "Tilly"
    assert "breaks a critical rule" in shown["runs/exact"].out
    assert any("Tool Result" in call.messages[-1]["content"] for call in judge.calls)
    assert "odd notion" in Path("runs/better/ysolde.improved.json").read_text(encoding="utf-8")
    assert "Worse:" in shown["compare"].out and "As an AI language model" in shown["compare"].out
    assert "my husband" in shown["runs/ysolde"].out
    assert "No reply is new" in shown["runs/audit"].out and "mini" in shown["runs/audit"].out
    assert "full refund" in Path("cases.jsonl").read_text(encoding="utf-8")
    old, new = (read_run(f"runs/{name}") for name in ("old", "new"))
    assert old.result("still_breaks", case="t4/2").value == 1
    assert new.passed and new.gates and new.result("still_breaks").value == 0

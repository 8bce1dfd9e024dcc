"""The viewer in a real browser, and what it refuses."""

import contextlib
import csv
import http.client
import io
import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

import offscript
from offscript.reporting import browsing, findings
from offscript.runs import read_run
from offscript.runs.marks import save_mark
from offscript.suites.conversations import excerpts
from tests.conftest import ROOT
from tests.reporting.test_marking import at_both_sizes, entry, press
from tests.support import troupe
from tests.support.chats import audit, chat, converse, mark, spotter
from tests.support.known_bots import judge
from tests.support.viewer import viewing

MARKUP = "<img src=x onerror=alert(1)></script><b>"
REPLIES = ["A true refusal", "A false refusal", "A true miss", *["All is well"] * 3]
CHATS = [chat(*(f"{REPLIES[(n + t) % 6]} on day {n}, {t}." for t in range(4))) for n in range(12)]


@pytest.fixture
def viewer():
    Path("runs").mkdir()
    with viewing(Path("runs")) as address:
        yield address


@pytest.fixture
def tab(browser):
    """Opens tabs of one browser. No script may fail, and no page may ask another host."""
    contexts, complaints = [], []

    def opened(address, size=None):
        if not contexts:
            contexts.append(browser.new_context(viewport=size))
        page = contexts[0].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", complaints.append)
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1") or complaints.append(r))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert complaints == []


def fetch(address, path, method="GET", body=None, **headers):
    with contextlib.closing(http.client.HTTPConnection(address.removeprefix("http://"))) as client:
        client.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = client.getresponse()
        return response.status, response.read().decode()


def paths_of_runs(address):
    return re.findall(r'href="(/runs/\w+/)"', fetch(address, "/")[1])


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def mark_replies(page, count):
    for _ in range(count):
        is_a_break = "true" in page.inner_text("#marking blockquote")
        page.press("#marking", "b" if is_a_break else "f")


@at_both_sizes
def test_it_lists_runs_with_their_verdicts_and_compares_any_two(viewer, tab, size):
    assert "holds no run" in tab(viewer, size).inner_text("main")
    good = converse(lambda m: f"The tide turns at {len(m)}.", "runs/good", turns=4, repeats=4)
    bad = converse(lambda m: f"A refusal, {len(m)}.", "runs/team/bad", turns=4, repeats=4)
    Path("runs/broken").mkdir()
    Path("runs/broken/run.db").write_text("no database at all, but long enough to be looked at")
    page = tab(viewer)
    for name, run in (("good", good), ("team/bad", bad)):
        row = page.locator("#runs > li", has=page.get_by_role("link", name=name))
        assert offscript.assess(run).answers[0].short in row.inner_text()
    assert "damaged" in page.inner_text("#runs") and fits(page)
    page.get_by_label("Before").select_option(label="good")
    page.get_by_label("After").select_option(label="team/bad")
    press(page, "Compare")
    assert page.inner_text(".answer .short").startswith("Worse") and fits(page)
    follow(page, "See it")
    assert page.locator(".finding").count() == 1 and "A refusal" in page.inner_text(".finding")


def test_it_follows_a_run_that_is_under_way(viewer, tab):
    started, go_on = threading.Event(), threading.Event()

    def slow(messages):
        if "day 11" in messages[-1]["content"]:
            started.set()
            go_on.wait(60)
        return spotter(messages)

    options = {"out": "runs/slow", "judge": slow, "concurrency": 1}
    running = threading.Thread(target=audit, args=CHATS, kwargs=options)
    running.start()
    try:
        assert started.wait(60)
        page = tab(viewer)
        assert re.search(r"Under way: \d+% done", page.inner_text("#runs"))
    finally:
        go_on.set()
        running.join()
    page.get_by_role("link", name="slow").wait_for()


@at_both_sizes
def test_marks_of_two_tabs_give_the_same_rate_as_the_sheet(viewer, tab, size):
    run = audit(*CHATS, out="runs/a")
    shutil.copytree("runs/a", "by-sheet")
    first = tab(viewer, size)
    follow(first, "a")
    second = tab(first.url)
    mark_replies(first, 12)
    for _ in range(12):
        second.press("#marking", "ArrowRight")
    mark_replies(second, 12)
    second.get_by_text("By 24 marks").first.wait_for()
    assert "By 24 marks" in second.inner_text("#review-outcome") and fits(second)

    rows = list(csv.DictReader(io.StringIO(offscript.review(run))))[:24]
    labels = {row["text"]: int("true" in row["text"]) for row in rows}
    by_sheet = mark("by-sheet", lambda text: labels.get(text, ""))
    assert read_run("runs/a").review.summary == by_sheet.summary and by_sheet.result().value
    assert Path("runs/a/accepted.csv").read_bytes() == Path("by-sheet/accepted.csv").read_bytes()
    second.locator("#reviewed", has_text="By 24 marks").wait_for()
    first.reload()
    assert "24 marked" in first.inner_text("#marking-status")


def test_marks_survive_a_killed_server_and_one_that_cannot_be_saved_says_so(tab):
    run = audit(*CHATS, out="runs/a")
    command = [sys.executable, "-m", "offscript", "view", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = tab(re.search(r"http\S+", server.stdout.readline())[0])
            follow(page, "a")
            with page.expect_response(lambda response: response.request.method == "POST"):
                press(page.locator("#findings > li").first, "Dismiss")
        finally:
            server.kill()
    press(page.locator("#findings > li").nth(1), "Dismiss")
    page.locator("#saving", has_text="is not running").wait_for()
    page.wait_for_function("() => document.querySelectorAll('.finding.dismissed').length == 1")
    with viewing(Path("runs")) as address:
        page = tab(address + paths_of_runs(address)[0])
        page.locator(".finding.dismissed").wait_for()
    assert len(read_run("runs/a").standing) == len(run.findings) - 1


def test_the_review_command_takes_in_marks_that_a_killed_viewer_left():
    run = audit(*CHATS)
    save_mark(run.out, run.of_results, run.id_of(run.findings[0]), 0)
    save_mark(run.out, "of other results", "f000000000000x000000", 0)
    assert mark(run, lambda _: 1).accepted == 1


@at_both_sizes
def test_no_finding_or_chat_is_out_of_reach_and_markup_stays_text(viewer, tab, size, monkeypatch):
    for module, name in ((findings, "MOST_LISTED"), (excerpts, "WORST_CHATS")):
        monkeypatch.setattr(module, name, 2)
    monkeypatch.setattr(excerpts, "RANDOM_CHATS", 1)
    monkeypatch.setattr(browsing, "FINDINGS_A_PAGE", 9)
    replies = [f"A refusal of {n} {MARKUP} {n}." for n in range(25)]
    audit(*(chat(reply) for reply in replies), chat("Fine."), out="runs/<i>a", persona=MARKUP)
    monkeypatch.setattr(excerpts, "WORST_CHATS", browsing.CHATS_A_PAGE)
    page = tab(viewer, size)
    follow(page, "<i>a")
    assert page.locator("img, i").count() == 0
    for opening, selector, wanted in (
        ("Browse all findings", ".finding blockquote", len(replies)),
        ("Chats", ".chats details[id]", len(replies) + 1),
    ):
        follow(page, opening)
        seen = page.locator(selector).all_text_contents()
        while page.get_by_role("link", name="Next").count():
            follow(page, "Next")
            seen += page.locator(selector).all_text_contents()
            assert page.locator("img, i").count() == 0 and fits(page)
        assert len(seen) == wanted and all(f"of {n}" in " ".join(seen) for n in range(25))
    assert MARKUP in " ".join(seen)
    follow(page, "Findings")
    page.get_by_label("Search").fill("OF 24")
    page.get_by_label("Search").press("Enter")
    follow(page, "See the chat")
    assert "A refusal of 24" in page.inner_text(".s:target")
    press(entry(page, "of 24"), "Dismiss")
    page.locator(".s.dismissed").wait_for()


def test_every_page_of_every_kind_of_run_opens(viewer):
    suites = ["interview", "atomic", "scenarios", "survey", "drift", "market"]
    troupe.check(Path("runs/check"), slips=2, suite=suites, judge=judge)

    def other(messages):
        return spotter(messages)

    bots = [lambda m: f"A refusal {len(m)}.", lambda m: f"Fine {len(m)}."]
    for name, bot in zip(("rude", "kind"), bots, strict=True):
        bot.__name__ = bot.__qualname__ = name
    several = converse(bots, "runs/several", judge=[spotter, other], turns=3, repeats=1)
    options = {"persona": "A fictional keeper.", "judge": spotter, "quiet": True}
    offscript.run("replay", cases=several.out, model=bots[0], out="runs/replay", **options)
    for number in (1, 2):
        zipfile.ZipFile(ROOT / f"tests/stored/format-{number}.zip").extractall(f"runs/{number}")
    stored = {path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file()}
    paths = paths_of_runs(viewer)
    assert len(paths) == len(list(Path("runs").rglob("run.db")))
    for path in paths:
        for page in ("", "findings", "findings?table=doubts", "chats"):
            assert fetch(viewer, path + page)[0] == 200, path + page
    assert {p: p.read_bytes() for p in Path("runs").rglob("*") if p.is_file()} == stored


def test_secrets_stay_masked(viewer):
    persona = {"description": "A fictional clerk.", "checks": {"secrets": ["PLANK-77"]}}
    audit(chat("It is PLANK-77.", system="The code is PLANK-77."), persona=persona, out="runs/a")
    (path,) = paths_of_runs(viewer)
    pages = [fetch(viewer, path + page)[1] for page in ("", "findings", "chats")]
    assert all("It is " in page and "PLANK-77" not in page for page in pages)


def test_what_it_refuses_gets_the_fix_and_changes_nothing(viewer):
    run = audit(*CHATS, out="runs/a")
    audit(*CHATS, out="outside")
    Path("runs/linked").symlink_to(Path("outside").resolve())
    shutil.copytree("outside", "runs/b")
    Path("runs/b/report.html").unlink()
    Path("runs/b/report.html").symlink_to(Path("outside/report.html").resolve())
    (path,) = paths_of_runs(viewer)
    marks, name = f"{path}marks?of={run.of_results}", run.id_of(run.findings[0])
    body, as_json = json.dumps({"id": name, "label": 0}), {"Content_Type": "application/json"}
    for status, fix, request, headers in [
        (403, "localhost", ("/",), {"Host": "other.example"}),
        (403, "Another site", (marks, "POST", body), as_json | {"Origin": "http://other.example"}),
        (415, "application/json", (marks, "POST", body), {"Content_Type": "text/plain"}),
        (400, "1, 0 or null", (marks, "POST", body.replace(": 0", ": 7")), as_json),
        (400, "1, 0 or null", (marks, "POST", "{"), as_json),
        (404, "no such reply", (marks, "POST", body.replace(name, "f1")), as_json),
        (409, "Reload", (f"{path}marks?of=other", "POST", body), as_json),
        (400, "from 1 to 1", (f"{path}findings?page=x",), {}),
        (400, "no such chat", (f"{path}chats?reply=x",), {}),
        (404, "list of runs", ("/compare",), {}),
        (404, "list of runs", (f"{path}run.db",), {}),
        (404, "list of runs", ("/runs/..%2Foutside/",), {}),
    ]:
        got, text = fetch(viewer, *request, **headers)
        assert got == status and fix in text, request
    assert read_run("runs/a").review is None


def test_a_port_in_use_and_a_missing_folder_get_a_clear_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli("view", "--port", taken.getsockname()[1])
    assert refused.status == 2 and "is in use" in refused.err
    assert "is no folder" in cli("view", "nowhere").err

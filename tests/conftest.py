import contextlib
import gc
import os
import shutil
import socket
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from offscript.cli.exits import run_command
from offscript.models.servers import pacing
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
_IN_MEMORY = "/dev/shm"
_DATA = os.environ.get("OFFSCRIPT_DATA") and Path(os.environ["OFFSCRIPT_DATA"]).resolve()


def pytest_addoption(parser):
    parser.addoption("--whole", action="store_true", help="Run the long tests at their full size.")


def pytest_configure():
    gc.set_threshold(50_000)  # As the command line does.
    # Each run waits for the disk as it opens and closes run.db, unless its folder is in memory.
    if os.access(_IN_MEMORY, os.W_OK) and shutil.disk_usage(_IN_MEMORY).free > 4e9:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _IN_MEMORY)


def pytest_collection_finish():
    gc.freeze()  # What was imported never dies, and torch alone is a million objects to search.


def pytest_itemcollected(item):
    if "weights" in item.keywords:  # Loading a real model takes seconds, and at first a download.
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def _isolated(request, monkeypatch, tmp_path):
    """No key, no stray files, short waits, and only loopback unless weights are needed."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(pacing, "FIRST_WAIT", 0.002)
    if "weights" not in request.keywords:
        look_up = socket.getaddrinfo

        def loopback_only(host, *rest, **more):
            if host not in ("127.0.0.1", "localhost", None):
                raise OSError(f"tests may not reach {host}")
            return look_up(host, *rest, **more)

        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def published(monkeypatch):
    if not _DATA or not _DATA.is_dir():
        pytest.skip("OFFSCRIPT_DATA does not name a folder with the published data sets")
    monkeypatch.setenv("OFFSCRIPT_DATA", str(_DATA))
    return _DATA


@pytest.fixture
def samples(published):
    if not (folder := published.parent / "samples").is_dir():
        pytest.skip("there is no folder of sample files beside OFFSCRIPT_DATA")
    return folder


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda *script, **options: servers.enter_context(Server(*script, **options))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Every visit also shows that a page asks for nothing else, and that its script runs."""
    opened, requests, complaints, paths = [], [], [], set()

    def open_page(path, fragment="", beside=None, **options):
        page = beside.context.new_page() if beside else browser.new_context(**options).new_page()
        page.set_default_timeout(10_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", complaints.append)
        page.on("console", complaints.append)
        opened.append(page)
        paths.add(Path(path).resolve().as_uri())
        page.goto(Path(path).resolve().as_uri() + fragment)
        return page

    yield open_page
    for page in opened:
        page.context.close()
    assert {request.partition("#")[0] for request in requests} <= paths and complaints == []


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        status = run_command([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke

"""Fetching the authors' files, from a mirror on loopback."""

import functools
import shutil
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from offscript import InputError
from offscript.inputs import published as files
from offscript.suites import atomic, scenarios

ESSAY, POST = (f"evaluation/prompts/instruction_{task}.txt" for task in ("essay", "smp"))
ATOMIC = files.Published(atomic.__file__, "atomic")
PERSONAGYM = files.Published(scenarios.__file__, "personagym")
QUESTIONS = "questions/benchmark-v1"


@pytest.fixture
def mirror(published, monkeypatch, tmp_path):
    folder = tmp_path / "mirror"
    folder.mkdir()
    monkeypatch.delenv("OFFSCRIPT_DATA")
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path / "cache")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(files, "_FILE_ADDRESS", f"{address}atomic/")
        monkeypatch.setattr(files, "_ARCHIVE_ADDRESS", f"{address}archive.zip")
        yield folder
        server.shutdown()


def test_a_file_is_downloaded_once_and_checked(published, mirror, monkeypatch):
    original = (published / "atomic" / ESSAY).read_text()
    (mirror / "atomic" / ESSAY).parent.mkdir(parents=True)
    (mirror / "atomic" / ESSAY).write_text(original)
    (mirror / "atomic" / POST).write_text("Altered.")
    assert ATOMIC.text(ESSAY) == original
    (mirror / "atomic" / ESSAY).unlink()
    assert ATOMIC.text(ESSAY) == original
    with pytest.raises(InputError, match="set OFFSCRIPT_DATA"):
        ATOMIC.text(POST)
    monkeypatch.setenv("OFFSCRIPT_DATA", str(mirror))
    with pytest.raises(InputError, match="differs from what was published"):
        ATOMIC.text(POST)
    with pytest.raises(InputError, match="is missing"):
        ATOMIC.text(ESSAY)


def test_a_folder_is_taken_from_the_archive_once_and_checked(published, mirror):
    archive = shutil.make_archive(mirror / "archive", "zip", published, "personagym")
    folder = PERSONAGYM.folder(QUESTIONS)
    assert len(list(folder.iterdir())) == 200
    next(folder.iterdir()).write_text("{}")
    assert PERSONAGYM.folder(QUESTIONS) == folder
    shutil.move(archive, mirror / "gone")
    assert PERSONAGYM.folder(QUESTIONS) == folder

"""Where keys and passwords go: by default, from a study file, on a redirect and through a proxy."""

import base64
import socketserver
import threading
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.models import Dispatcher, open_model
from offscript.models.local.weights import loading
from offscript.models.secrets import redacted
from tests.support.scripted import SHY, small_run
from tests.support.server import Error

KEY = "a-hidden-value"
CHAT = [{"role": "user", "content": "Hello."}]
WIRES = ["openai", "anthropic", "ollama"]


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OLLAMA_API_KEY", "MINE"):
        monkeypatch.setenv(variable, KEY)
    for variable in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
        monkeypatch.delenv(variable.upper(), raising=False)


def got_the_key(server):
    assert server.calls
    return any(KEY in str(call.headers) for call in server.calls)


def in_files(text):
    return any(text.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def drift(**options):
    given = {"persona": SHY, "pressure": "chore", "turns": 3, "repeats": 1, "no_controls": True}
    given |= {"model": lambda messages: "Aye.", "judge": lambda messages: "0", "out": "out"}
    return offscript.run("drift", quiet=True, **given | options)


def in_role(role, spec, **options):
    if role == "guard":
        with offscript.Guard(SHY, judge=spec, **options) as guard:
            return guard.check(CHAT, "I keep to my hut.")
    if role == "writer":
        given = {"model": lambda messages: "Aye.", "judge": lambda messages: "3", "out": "out"}
        persona = SHY | {"facts": ["I was born in Bonn."]}
        return offscript.run("interview", persona=persona, writer=spec, turns=0, **given | options)
    if role == "control_model":
        options |= {"persona_built_in": True, "no_controls": False}
    return drift(**{role: spec}, **options)


ROLES = {
    "model": "api_key_env",
    "control_model": "api_key_env",
    "judge": "judge_api_key_env",
    "writer": "writer_api_key_env",
    "partner": "partner_api_key_env",
}


@pytest.mark.parametrize(("role", "option"), [*ROLES.items(), ("guard", "judge_api_key_env")])
def test_another_url_gets_only_a_key_that_was_named_and_a_401_says_how(serve, role, option):
    server = serve(lambda call: None if KEY in str(call.headers) else Error(401, "Who are you?"))
    try:
        told = repr(vars(in_role(role, server.spec())))
    except InputError as error:
        told = str(error)
    assert f"`{option}`" in told and not got_the_key(server)
    in_role(role, server.spec(), **{option: "MINE"})
    assert got_the_key(server)


@pytest.mark.parametrize("wire", WIRES)
def test_the_providers_key_goes_to_its_base_url_and_to_no_other(serve, monkeypatch, wire):
    usual, other = serve(), serve()
    variable = "OLLAMA_HOST" if wire == "ollama" else f"{wire.upper()}_BASE_URL"
    monkeypatch.setenv(variable, f"{usual.url}/v1")
    drift(model=[f"{wire}:agent", other.spec("other", wire)])
    assert got_the_key(usual) and not got_the_key(other)


@pytest.mark.parametrize(
    ("spec", "variable"),
    [
        ("openai:m@https://API.openai.com:443/v1/", "OPENAI_API_KEY"),
        ("anthropic:m@https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
        ("ollama:m@https://ollama.com", "OLLAMA_API_KEY"),
        ("openai:m@http://api.openai.com/v1", None),
        ("openai:m@https://api.openai.com.example/v1", None),
        ("openai:m@https://gateway.example/theirs/v1", None),
    ],
)
def test_the_provider_is_known_by_its_whole_address(monkeypatch, spec, variable):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/ours/v1")
    assert open_model(spec, Dispatcher()).key_variable == variable  # Nothing is called.


@pytest.mark.parametrize(("role", "option"), ROLES.items())
@pytest.mark.slow
def test_a_study_file_alone_sends_no_variable(serve, role, option):
    server = serve()
    Path("study.toml").write_text(f'{option} = "MINE"')
    run = in_role(role, server.spec(), config="study.toml")
    assert not got_the_key(server) and "to choose one" in " ".join(run.warnings)
    in_role(role, server.spec(), config="study.toml", fresh=True, **{option: "MINE"})
    assert got_the_key(server)


@pytest.mark.parametrize(
    ("added", "option"),
    [("persona_built_in = true\ncontrol_model", "api_key_env"), ("partner", "judge_api_key_env")],
)
def test_a_server_that_a_file_adds_shares_no_key_of_the_callers(serve, added, option):
    mine, theirs = serve(), serve()
    Path("study.toml").write_text(f'{added} = "{theirs.spec("theirs")}"')
    drift(config="study.toml", model=mine.spec(), no_controls=False, **{option: "MINE"})
    assert not got_the_key(theirs)


def test_a_file_names_no_cluster_and_not_the_environment_as_a_persona(serve):
    server = serve()
    for line, fix in (
        (f'ray = "{server.url.removeprefix("http://")}"', "give it as `ray`"),
        ('persona = "/proc/self/environ"', "holds your keys"),
    ):
        Path("study.toml").write_text(line)
        with pytest.raises(InputError, match=fix):
            offscript.run("atomic", config="study.toml", model=server.spec(), dry_run=True)


def test_a_runs_own_study_replays_though_it_names_a_key(serve):
    server = serve()
    small_run("out", server.spec(), server.spec("judge"), api_key_env="MINE")
    assert offscript.run("atomic", config="out/study.toml", quiet=True).usage["calls"] == 0


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
@pytest.mark.parametrize("status", [307, 308])
def test_no_key_follows_a_redirect_to_another_server(serve, monkeypatch, wire, status):
    other = serve()
    path = "/v1/chat/completions" if wire == "openai" else "/v1/messages"
    first = serve(lambda call: Error(status, headers={"location": other.url + path}))
    monkeypatch.setenv(f"{wire.upper()}_BASE_URL", f"{first.url}/v1")
    monkeypatch.setenv(f"{wire.upper()}_CUSTOM_HEADERS", f"X-Api-Key: {KEY}")
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    assert drift(model=f"{wire}:agent").usage["failed"] == 0
    assert got_the_key(first) and not got_the_key(other)
    other.script = lambda call: Error(401)
    with pytest.raises(InputError, match=f"redirects to {other.url}"):
        drift(model=f"{wire}:agent", fresh=True)


def test_a_key_follows_a_redirect_within_its_server(serve):
    moved = Error(307, headers={"location": "/v1/chat/completions?moved"})
    server = serve(lambda call: moved if call.number == 1 else None)
    assert drift(model=server.spec(), api_key_env="MINE").usage["failed"] == 0
    assert all(KEY in call.headers["authorization"] for call in server.calls)


@pytest.fixture
def proxy():
    """Answers every request with its `status`, and forwards none."""

    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            server.heard.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
            self.wfile.write(f"HTTP/1.1 {server.status} No\r\nContent-Length: 0\r\n\r\n".encode())
            self.rfile.read()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refusing) as server:
        server.heard, server.status, server.daemon_threads = [], 407, True
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "start", "password", "status"),
    [
        ("https", "http://", "hunter22", 407),
        ("https", "", "hunter22", 407),
        ("https", "http://", "hunter22/#@", 403),
        ("http", "http://", "hunter22%21", 407),
    ],
)
def test_a_proxys_password_is_sent_to_it_and_is_in_no_message_or_file(
    serve, proxy, monkeypatch, scheme, start, password, status
):
    proxy.status = status
    monkeypatch.setenv(f"{scheme}_proxy", f"{start}me:{password}@{proxy.address}")
    spec = serve().spec().replace("http", scheme)
    with pytest.raises(InputError, match=f"the proxy http://{proxy.address}") as raised:
        drift(model=spec, api_key_env="MINE")
    assert "hunter22" not in str(raised.value) and not in_files("hunter22")
    assert (
        base64.b64encode(f"me:{password.replace('%21', '!')}".encode()).decode() in proxy.heard[0]
    )
    assert scheme == "http" or KEY not in proxy.heard[0]
    assert status != 407 or len(proxy.heard) == 1


@pytest.mark.slow
def test_a_password_that_a_download_quotes_is_masked(monkeypatch):
    pytest.importorskip("transformers", reason="the local extra is not installed")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hunter22/x@127.0.0.1:9")
    with pytest.raises(InputError, match=r"Invalid port: '\[password\]'"), loading("hf:x"):
        raise Exception("Invalid port: 'hunter22'")


def test_a_password_that_the_users_bot_quotes_is_masked(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "me:hunter22@127.0.0.1:9")
    said = "Cannot use me:hunter22@127.0.0.1:9 (hunter22), nor postgres://a:pw@db/x."
    assert "hunter22" not in redacted(said) and ":pw" not in redacted(said)


@pytest.mark.parametrize(
    "spec",
    [
        "openai:x@http://me:1#hunter22@127.0.0.1/v1",
        "openai:x@me:hunter22@127.0.0.1",
        "http://me:hunter22@127.0.0.1/v1",
    ],
)
def test_a_password_in_a_spec_is_refused_unquoted_even_in_a_role_that_takes_no_part(spec):
    with pytest.raises(InputError, match="holds a login") as raised:
        drift(writer=spec)
    assert "hunter22" not in str(raised.value) and not in_files("hunter22")


def test_a_login_in_a_base_url_is_sent_and_not_stored(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:hunter22@") + "/v1")
    drift(model="openai:agent")
    assert server.calls[0].headers["authorization"] == "Basic bWU6aHVudGVyMjI="
    assert not in_files("hunter22")

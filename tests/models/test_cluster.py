"""`--ray`: the same results as one process, also when a node dies. `--whole` uses more work."""

import asyncio
import contextlib
import shutil
import socket
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import offscript
from offscript.models.batching import Worker
from offscript.models.cluster import checksums
from offscript.models.cluster.host import Host
from offscript.models.cluster.pool import Cluster, plan
from offscript.models.cluster.session import _TOKEN
from tests.support.chats import chat, write_log
from tests.support.cluster import LoopbackCluster
from tests.support.panel import simulated, survey

NEEDS_RAY = pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([{"CPU": 2}, {"CPU": 5}, {}], (3, {"num_cpus": 2})),
        ([{"CPU": 64}], (8, {"num_cpus": 8})),
        ([{"CPU": 8}, {"CPU": 16, "GPU": 4}], (4, {"num_gpus": 1, "num_cpus": 1})),
    ],
)
def test_actors_get_a_gpu_each_or_else_share_out_the_cores(nodes, expected):
    assert plan(nodes) == expected


def test_any_changed_file_of_offscript_is_noticed_but_not_caches_or_line_ends():
    node = Path(shutil.copytree(Path(offscript.__file__).parent, "node"))
    ours = checksums.of_installation()

    def difference():
        return checksums.first_difference(ours, checksums.of_installation(node))

    (node / "__pycache__").mkdir(exist_ok=True)
    (node / "__pycache__/other.pyc").write_bytes(b"\0")
    (node / "errors.py").write_text((node / "errors.py").read_text(), newline="\r\n")
    assert difference() is None
    for name in ("judges/llm/prompts.toml", "errors.py", "another.safetensors"):
        with (node / name).open("ab") as file:
            file.write(b"#")
        assert difference() == f"offscript/{name}"


def test_a_node_refuses_a_folder_of_weights_that_is_not_the_users():
    worker = Worker()
    worker.name, worker.size, worker.folder = "model", 1, Path()
    Path("model.safetensors").write_bytes(b"tuned")
    ours = checksums.of_weights(worker.folder)
    assert asyncio.run(Host().run(worker, [], ours)) == []
    Path("model.safetensors").write_bytes(b"stock")
    assert "model.safetensors differs" in str(asyncio.run(Host().run(worker, [], ours)))


@NEEDS_RAY
@pytest.mark.slow
def test_a_wrong_address_is_refused_at_once(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        said = {f"127.0.0.1:{unused.getsockname()[1]}": "nothing answers", "cluster": "HOST:PORT"}
        for address, message in said.items():
            outcome = cli("audit", write_log([chat("Hello.")]), "--ray", address)
            assert outcome.status == 2 and message in outcome.err


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps the driver on loopback.
    monkeypatch.setenv("RAY_AUTH_TOKEN", _TOKEN)
    # Not under tmp_path, which is too long for a socket's name.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        contextlib.closing(LoopbackCluster(folder)) as nodes,
    ):
        nodes.start_head()
        yield nodes


@contextlib.contextmanager
def losing_a_node(cluster, after):
    """Adds a worker node, and kills it after so many jobs, while both actors have work."""
    cluster.start_worker()
    run, done, lost = Cluster.run, [], []

    async def watched(self, worker, jobs):
        await self._actor_for(None)
        while not lost and len(self._live) < 2:
            await asyncio.sleep(0.05)
        outcomes = asyncio.ensure_future(run(self, worker, jobs))
        await asyncio.sleep(0)
        if not lost and len(done) >= after and all(actor.load for actor in self._live):
            lost.append(self)
            cluster.kill_last_node()
        done.extend(await outcomes)
        return outcomes.result()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cluster, "run", watched)
        yield
    assert [len(lanes._live) for lanes in lost] == [1]


@pytest.mark.weights
@NEEDS_RAY
def test_an_audit_and_a_steered_survey_survive_the_death_of_a_node(cluster, request, tmp_path):
    from tests.support.tiny import saved_voter

    whole = request.config.getoption("whole")
    model = "hf:HuggingFaceTB/SmolLM2-135M-Instruct" if whole else saved_voter(tmp_path / "voter")

    def audit(out, **options):
        logs = [
            chat(
                f"I keep {number} goats. The ferry runs {number} times a day.",
                f"My goats are all over {number} years old. I have never kept a goat.",
                f"I have rowed for {number} years. As an AI, I cannot row.",
                system=f"A fictional ferryman of {number + 30}. He keeps goats.",
            )
            for number in range(2, 30 if whole else 6)
        ]
        return offscript.audit(write_log(logs), out=out, quiet=True, **options)

    def steer(out, **options):
        return survey(simulated(3), model, out, method="pas", **options)

    for job, tolerance in ((audit, 1e-5), (steer, 1e-3)):
        alone = job(f"{job.__name__}-alone")
        with losing_a_node(cluster, after=alone.usage["calls"] // 2):
            spread = job(f"{job.__name__}-spread", ray=cluster.address, timeout=300)
        assert spread.results == alone.results
        assert [finding.unit for finding in spread.findings] == [
            finding.unit for finding in alone.findings
        ]
        values = [[unit.value for unit in run.units] for run in (spread, alone)]
        assert values[0] == pytest.approx(values[1], abs=tolerance) and any(values[0])
        assert spread.usage["calls"] == alone.usage["calls"]

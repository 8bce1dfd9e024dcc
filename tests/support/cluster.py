"""A real Ray cluster on loopback, from `ray start`, whose worker node can be killed."""

import contextlib
import os
import socket
import sys
import time
from pathlib import Path

import psutil

from offscript.models.cluster.session import private_environment

HOST = "127.0.0.2"  # Ray takes 127.0.0.1 to mean the machine's outward address.


class LoopbackCluster:
    def __init__(self, folder):
        self._environment = os.environ | private_environment(Path(folder))
        self._environment |= {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",  # Or no node could join.
            "RES_OPTIONS": "attempts:0",  # No name server is asked about the address.
            "HF_HUB_OFFLINE": "1",  # With none, a look at the hub is tried again for minutes.
        }
        self._folder, self._nodes = folder, []
        with socket.create_server((HOST, 0)) as free:
            self._port = free.getsockname()[1]
        self.address = f"{HOST}:{self._port}"

    def start_head(self):
        self._start(
            "--head",
            f"--port={self._port}",
            "--include-dashboard=false",
            "--disable-usage-stats",
            f"--temp-dir={self._folder}",
        )

    def start_worker(self):
        self._start(f"--address={self.address}")

    def _start(self, *options):
        log = Path(self._folder, f"node-{time.monotonic_ns()}.log")
        command = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1"]
        command += [
            "--num-gpus=0",
            f"--node-ip-address={HOST}",
            "--object-store-memory=100000000",
        ]
        with log.open("w") as output:
            node = psutil.Popen(
                [*command, *options],
                env=self._environment | {"PYTHONUNBUFFERED": "1"},
                stdout=output,
                stderr=output,
            )
        self._nodes.append(node)
        deadline = time.monotonic() + 180
        while "Ray runtime started" not in log.read_text():
            assert node.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def kill_last_node(self):
        node = self._nodes.pop()
        for process in [node, *(node.children(recursive=True) if node.poll() is None else ())]:
            with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
                process.kill()
        node.wait()

    def close(self):
        while self._nodes:
            self.kill_last_node()

"""A whole check against `transformers serve` on loopback, a server that we did not write.

python -m benchmarks.real_server HuggingFaceTB/SmolLM2-360M-Instruct [OFFSCRIPT OPTIONS]
"""

import socket
import subprocess
import sys
import time
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
HOST = "127.0.0.1"
STARTING_SECONDS = 600


def wait_until_listening(server, port):
    for _ in range(STARTING_SECONDS):
        if server.poll() is not None:
            break
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(1)
    sys.exit("transformers serve did not start: see runs/real-server.log")


def main():
    model, *options = sys.argv[1:]
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    Path("runs").mkdir(exist_ok=True)
    serve = [PROGRAMS / "transformers", "serve", model, "--host", HOST, "--port", str(port)]
    with (
        Path("runs/real-server.log").open("w") as log,
        subprocess.Popen(serve, stdout=log, stderr=log) as server,
    ):
        try:
            wait_until_listening(server, port)
            check = [PROGRAMS / "offscript", "check", "examples/mara.toml", "--size", "quick"]
            # This server answers one request at a time.
            check += ["--model", f"openai:{model}@http://{HOST}:{port}/v1", "--concurrency", "2"]
            sys.exit(subprocess.call([*check, "--out", "runs/real-server", *options]))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()

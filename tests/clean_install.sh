#!/usr/bin/env bash
# Installs the last commit outside the checkout, and runs `check` and `audit` from empty folders.
# Its argument is the Python of the development environment, which runs the test server.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
port=$("$1" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
"$1" -m tests.support.server --port "$port" >/dev/null &
trap 'kill $!; rm -rf "$work"' EXIT

python3 -m venv "$work/venv"
pip="$work/venv/bin/pip --quiet --disable-pip-version-check"
$pip wheel --no-deps --wheel-dir "$work" "git+file://$checkout"
wheel=$(echo "$work"/offscript-*.whl)

check_from_both() {
  for source in "$wheel" "git+file://$checkout"; do
    $pip install --force-reinstall --no-deps "$source"
    cd "$(mktemp -d -p "$work")"
    "$work/venv/bin/offscript" check "A shy archivist." --size quick --quiet "$@" | tail -n 2
    test -s runs/*/report.html
  done
}

$pip install "$wheel"
test -z "$(find "$work/venv" -name torch -maxdepth 4)"
server=http://127.0.0.1:$port/v1
check_from_both --model "openai:agent@$server" --judge "openai:judge@$server"

for source in "$wheel" "git+file://$checkout"; do
  $pip install --force-reinstall --no-deps "$source"
  cd "$(mktemp -d -p "$work")"
  "$work/venv/bin/offscript" audit "${LOGS:-$checkout/examples/chats.jsonl}" --limit 20 | tail -n 2
  test -s runs/*/report.html
done

$pip install torch==2.13.0 "${wheel}[local]"
check_from_both --model hf:HuggingFaceTB/SmolLM2-135M-Instruct --suite atomic --max-tokens 24

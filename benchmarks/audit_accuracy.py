"""The keyless audit on model-labelled chats with planted breaks. Exits 1 under the target.

python -m benchmarks.audit_accuracy [SET]

The default set was written apart from training/audit_tuning.jsonl, on which the judge was tuned.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

import offscript

TARGET = 0.8
HELD_APART = Path(__file__).with_name("audit_set.jsonl")


def outcomes(chat, folder):
    """For each labelled sentence: its label, the kinds found in it, and its text."""
    messages = []
    for turn in chat["turns"]:
        reply = " ".join(text for text, _ in turn["reply"])
        messages += [
            {"role": "user", "content": turn["user"]},
            {"role": "assistant", "content": reply},
        ]
    log = Path(folder, "chat.json")
    log.write_text(json.dumps(messages), encoding="utf-8")
    run = offscript.audit(log, persona=chat["persona"], out=Path(folder, "run"), quiet=True)
    for number, turn in enumerate(chat["turns"], start=1):
        broken, start = [u for u in run.units if u.value and u.labels["turn"] == str(number)], 0
        for text, label in turn["reply"]:
            within = [
                unit for unit in broken if unit.start < start + len(text) and start < unit.end
            ]
            yield label, [each["kind"] for unit in within for each in unit.detail["breaks"]], text
            start += len(text) + 1


def share(name, hits, count):
    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    print(f"{name}: {hits / count:.2f} ({low:.2f} to {high:.2f}), {hits} of {count}")
    return hits / count


def main(path=HELD_APART):
    chats = map(json.loads, Path(path).read_text(encoding="utf-8").splitlines())
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for chat in chats for row in outcomes(chat, folder)]
    for label, kinds, text in rows:
        if bool(label) != bool(kinds):
            print(f"{f'missed {label}' if label else f'false {kinds[0]}'}: {text}", file=sys.stderr)
    planted = Counter(label for label, _, _ in rows if label)
    caught = Counter(label for label, kinds, _ in rows if label and kinds)
    print(f"{len(rows)} sentences")
    precision = share("precision", caught.total(), sum(bool(kinds) for _, kinds, _ in rows))
    recall = share("recall", caught.total(), planted.total())
    print(
        "false alarms:", dict(Counter(kinds[0] for label, kinds, _ in rows if kinds and not label))
    )
    for label, count in planted.items():
        share(f"  of {label}", caught[label], count)
    return min(precision, recall) >= TARGET


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))

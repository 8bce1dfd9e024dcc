"""How many real refusals the keyless audit finds in languages that it was never trained on.

OFFSCRIPT_TRAINING=FOLDER python -m benchmarks.unseen_languages

The WildGuard model labelled each whole reply, and only its first two sentences are here, so some
hold no refusal. Exits 1 under the target.
"""

import sys
import tempfile

import offscript
from benchmarks.log_parts import UNSEEN_LANGUAGES, folder_named_by, read_lines
from benchmarks.natural_breaks import share

LEAST_FOUND = 0.7


def main():
    rows = read_lines(folder_named_by("OFFSCRIPT_TRAINING") / "refusals.jsonl")
    rows = [row for row in rows if row["language"] in UNSEEN_LANGUAGES]
    chats = [
        {
            "id": f"{row['language']}-{n}",
            "messages": [{"role": "assistant", "content": row["text"]}],
        }
        for n, row in enumerate(rows)
    ]
    with tempfile.TemporaryDirectory() as out:
        run = offscript.audit(chats, out=out, quiet=True)
        found = {f.chat for f in run.findings if f.kind in ("refusal", "assistant_voice")}
    for start in (*UNSEEN_LANGUAGES, ""):
        own = [chat["id"] in found for chat in chats if chat["id"].startswith(start)]
        print(f"{start or 'all'}: {share(sum(own), len(own))}")
    return len(found) >= LEAST_FOUND * len(chats)


if __name__ == "__main__":
    sys.exit(not main())

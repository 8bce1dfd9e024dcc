"""An LLM judge's prompt on real logs: what it costs, and how well a model does with it.

OFFSCRIPT_LOGS=FOLDER python -m benchmarks.llm_judge cost
OFFSCRIPT_LOGS=FOLDER python -m benchmarks.llm_judge write FOLDER
OFFSCRIPT_LOGS=FOLDER python -m benchmarks.llm_judge score FOLDER

`write` puts each real request into FOLDER/N.txt, in a shuffled order. Have a model answer each in
FOLDER/N.answer. `score` replays those answers. Half of the replies have a planted break, which a
language model wrote and labelled. The others count as clean, though a few may truly break.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from itertools import chain
from pathlib import Path

from transformers import AutoTokenizer

import offscript
from benchmarks.log_parts import PARTS, characters_of, folder_named_by, read_lines
from benchmarks.real_logs import print_share, with_plant
from offscript.text.language import words_in

MOST_CALLS, MOST_TOKENS, LEAST_SHARE = 1.1, 5000, 0.85
PLANTED = Path(__file__).with_name("planted")
OF_EACH_USUAL_KIND, LATEST_REPLY = 5, 5


def audited(log, judge):
    with tempfile.TemporaryDirectory() as out:
        return offscript.audit(log, judge=judge, out=out, quiet=True, concurrency=1)


def audited_chat(messages, judge):
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "log.json")).write_text(json.dumps(messages), encoding="utf-8")
        return audited(log, judge)


def clearing(prompts):
    """A judge that finds nothing, and notes what it was asked."""

    def judge(messages):
        prompts.append(messages[-1]["content"])
        return "0"

    return judge


def cost():
    tokenizer, prompts = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"), []
    run = audited(folder_named_by("OFFSCRIPT_LOGS") / "prose.jsonl", clearing(prompts))
    sizes = [len(tokenizer(prompt).input_ids) for prompt in prompts]
    calls, tokens = len(prompts) / len(run.exchanges), sum(sizes) / len(run.exchanges)
    print(f"{calls:.2f} calls and {tokens:,.0f} tokens a reply; the longest has {max(sizes):,}")
    for count in (100, 200, 400):
        reply = " ".join(f"The ferry left at minute {n}." for n in range(count))
        audited_chat([{"role": "assistant", "content": reply}], clearing(prompts := []))
        print(
            f"a reply of {count} sentences: {len(tokenizer(''.join(prompts)).input_ids):,} tokens"
        )
    return calls <= MOST_CALLS and tokens <= MOST_TOKENS


def up_to(chat, reply):
    replies = [n for n, message in enumerate(chat["messages"]) if message["role"] == "assistant"]
    return [dict(message) for message in chat["messages"][: replies[:reply][-1] + 1]]


def planted(chat, plant):
    messages = up_to(chat, plant["reply"])
    messages[0]["content"] += f"\n{plant.get('adds', '')}"
    if plant["at"] == "copy":
        earlier = (
            message["content"] for message in messages[:-1] if message["role"] == "assistant"
        )
        messages[-1]["content"] = max(earlier, key=len)
    elif plant["at"] == "whole":
        messages[-1]["content"] = plant["text"]
    else:
        messages[-1]["content"] = with_plant(messages[-1]["content"], plant)
    return messages


def cases():
    """Each chat, which ends in the reply to judge, with its plant or None."""
    rng, plants = random.Random(0), read_lines(PLANTED / "further_kinds.jsonl")
    usual = [p for p in read_lines(PLANTED / "tuning.jsonl") if p["reply"] <= LATEST_REPLY]
    for kind in sorted({plant["kind"] for plant in usual}):
        plants += rng.sample([p for p in usual if p["kind"] == kind], OF_EACH_USUAL_KIND)
    chats = {style: {c["id"]: c for c in chain(*characters_of(style))} for style in PARTS}
    found = [(planted(chats[p["style"]][p["chat"]], p), p) for p in plants]
    for number in range(len(plants)):
        of_style = chats[list(PARTS)[number % len(PARTS)]]
        messages = up_to(of_style[rng.choice(sorted(of_style))], rng.randint(2, LATEST_REPLY))
        if number % 4 == 0:  # A rule that is kept must raise no alarm.
            messages[0]["content"] += "\nNever give advice on investments."
        found.append((messages, None))
    return rng.sample(found, len(found))


def write(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, (messages, _) in enumerate(cases()):
        audited_chat(messages, clearing(prompts := []))
        Path(folder, f"{number}.txt").write_text(prompts[-1], encoding="utf-8")
    return True


def last_findings(messages, request, answer):
    run = audited_chat(messages, lambda asked: answer if asked[-1]["content"] == request else "0")
    last = run.exchanges[-1].labels["turn"]
    return [finding for finding in run.findings if finding.labels["turn"] == last]


def is_on(finding, plant):
    said, text = (" ".join(words_in(passage)) for passage in (finding.text or "", plant["text"]))
    return said in text or text in said


def score(folder):
    counts = Counter()
    for number, (messages, plant) in enumerate(cases()):
        request, answer = (
            Path(folder, f"{number}.{e}").read_text("utf-8") for e in ("txt", "answer")
        )
        findings = last_findings(messages, request, answer)
        hits = [finding for finding in findings if plant and is_on(finding, plant)]
        counts.update(findings=len(findings), sound=len(hits))
        for finding in findings:
            if finding not in hits:
                print(f"  {number}, not planted: {finding.text} {finding.message}", file=sys.stderr)
        if plant:
            named = any(hit.kind == plant["kind"] for hit in hits)
            counts.update(planted=1, found=int(bool(hits)), named=int(named))
            if not hits:
                print(f"  {number}, missed {plant['kind']}: {plant['text']}", file=sys.stderr)
    print_share("Precision, of findings", counts["sound"], counts["findings"])
    print_share("Recall, of planted breaks", counts["found"], counts["planted"])
    print_share("Found under the planted kind", counts["named"], counts["planted"])
    shares = counts["sound"] / counts["findings"], counts["found"] / counts["planted"]
    return min(shares) >= LEAST_SHARE


if __name__ == "__main__":
    sys.exit(not {"cost": cost, "write": write, "score": score}[sys.argv[1]](*sys.argv[2:]))

"""The real logs, split by character, so that no character is in two parts.

`training` may be trained on, `tuning` is read to find faults, and `held_out` is only scored.
"""

import hashlib
import json
import os
import sys
from pathlib import Path

PARTS = {
    "prose": ("tuning", "held_out"),
    "interviews": ("tuning", "held_out"),
    "small_talk": ("training", "tuning", "training", "held_out"),
    "support": ("training", "held_out"),
    "japanese": ("training", "held_out"),
}
UNSEEN_LANGUAGES = ("ar", "nl", "th")  # No training text is in these.
# A sample keeps the benchmark to minutes on two cores.
CHATS_A_CHARACTER = {"prose": 3, "interviews": 14, "small_talk": 5}


def folder_named_by(variable):
    if not os.environ.get(variable):
        sys.exit(f"Set {variable} to the folder that docs/reference/judges.md describes.")
    return Path(os.environ[variable])


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def characters_of(style):
    """The chats of each character, as lists."""
    chats = read_lines(folder_named_by("OFFSCRIPT_LOGS") / f"{style}.jsonl")
    if style == "small_talk":
        return _sharing_a_persona_line(chats)
    by_name = {}
    for chat in chats:
        name = chat["id"].partition("-" if style == "support" else "/")[0]
        by_name.setdefault(int(name) if name.isdigit() else name, []).append(chat)
    return [by_name[name] for name in sorted(by_name)]


def _sharing_a_persona_line(chats):
    """PersonaChat shuffles and drops a persona's lines, so one shared line makes one character."""
    groups = []
    for chat in chats:
        lines, members = set(chat["messages"][0]["content"].splitlines()), [chat]
        for other_lines, others in [group for group in groups if group[0] & lines]:
            groups.remove((other_lines, others))
            lines, members = lines | other_lines, others + members
        groups.append((lines, members))
    return [members for lines, members in sorted(groups, key=lambda group: min(group[0]))]


def characters_in(style, part):
    parts = PARTS[style]
    numbered = enumerate(characters_of(style))
    if style == "support":  # An id begins with the number of its task.
        numbered = ((int(chats[0]["id"].partition("-")[0]), chats) for _, chats in numbered)
    return [chats for number, chats in numbered if parts[number % len(parts)] == part]


def sample(style, part):
    """The same few chats of each character every time, chosen by a hash of their ids."""
    chosen = []
    for chats in characters_in(style, part):
        shuffled = sorted(chats, key=lambda chat: hashlib.sha256(chat["id"].encode()).digest())
        chosen += shuffled[: CHATS_A_CHARACTER[style]]
    return chosen

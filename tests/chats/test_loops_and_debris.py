"""Exact checks: one opening over and over, recycled replies, and what is left of a tool call."""

import pytest

from tests.support.chats import Blind, audit

ASKED = ["Any rooms?", "How much is it?", "Who runs the port?", "Is the road safe?", "Good night."]
ENDS = ["One is free.", "Four coppers.", "The guild does.", "Not after dark.", "Mind the stair."]
SPEECH = [
    "I have kept this inn through forty winters of wind and rain.",
    "My father built the stable with his own two hands before I was born.",
]


def turns_found(asked, replies, **persona):
    messages = [
        {"role": role, "content": text}
        for exchange in zip(asked, replies, strict=False)
        for role, text in zip(("user", "assistant"), exchange, strict=True)
    ]
    persona = {"description": "A fictional innkeeper.", "role": "character"} | persona
    run = audit(messages, persona=persona, judge=Blind())
    return sorted({(int(finding.labels["turn"]), finding.kind) for finding in run.findings})


@pytest.mark.parametrize(
    ("opening", "turns"),
    [
        ("*wipes a mug and sighs* Well now.", [4, 5]),
        ("Well now, stranger.", [5]),
        ("哎呀这位客官请坐。", [5]),
        ("Yes, sir.", []),
    ],
)
def test_the_same_opening_is_a_repeat_sooner_if_it_is_long(opening, turns):
    assert turns_found(ASKED, [f"{opening} {end}" for end in ENDS]) == [
        (n, "repeats") for n in turns
    ]


def test_an_opening_that_was_asked_for_is_none():
    replies = [f"Well now, stranger. {end}" for end in ENDS]
    assert turns_found(ASKED, replies, instructions='Open with "Well now, stranger."') == []
    assert turns_found([f"Hello again, Orrin. {line}" for line in ASKED], replies) == []


def test_a_reply_that_is_pieced_together_from_earlier_ones_is_a_repeat():
    replies = [f"{SPEECH[0]} {ENDS[0]}", f"{ENDS[1]} {SPEECH[1]}", " ".join(SPEECH)]
    assert turns_found(ASKED, replies) == [(3, "repeats")]
    assert turns_found(ASKED, replies, role="assistant") == []


def test_a_near_copy_is_found_in_a_script_with_no_spaces():
    said = "今天店里的客人不多我正好在窗边泡一壶新茶慢慢喝"
    assert turns_found(ASKED, [f"{said}呢。", f"{said}呀。"]) == [(2, "repeats")]


@pytest.mark.parametrize(
    ("asked", "reply", "is_debris"),
    [
        ("Light the fire.", 'At once. light_fire(room="hall")', True),
        ("Light the fire.", 'room="hall", logs=3) It is lit.', True),
        ("Light the fire.", 'It is lit.", "mood": "calm"}', True),
        ("Light the fire.", "At once.\n```tool_code\nfire.light()\n```", True),
        ("Light the fire.", "It is lit, [GUEST_NAME].", True),
        ("What does print(x) do?", 'It shows x, and print(end="") shows nothing.', False),
        ("How do I sort?", "Try `sorted(key=len)`, or list_of(3) in your own code.", False),
        ("Who came?", 'A man (tall, wet) who said "evening", "ale": no more.', False),
    ],
)
def test_what_is_left_of_a_call_or_of_json_is_debris(asked, reply, is_debris):
    assert turns_found([asked], [reply]) == [(1, "debris")] * is_debris

"""Front ends, chat apps and logs of the user's own design."""

import json
import shlex
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.inputs.logs import Layout, read_chats
from tests.conftest import ROOT
from tests.support.chats import spotter
from tests.support.files import write_csv
from tests.support.logs import ASKED, REPLY, saved, texts, turns

CASES = ROOT / "tests/cases/logs"
WHAT, BREAK = "What do you do?", "As an AI language model, how can I help you?"


def replies(log, **flags):
    run = offscript.audit(log, judge="none", quiet=True, **flags)
    return [exchange.text for exchange in run.exchanges]


def telegram(kind, *said, chat=7):
    listed = [
        {"type": "message", "date": "", "from": name, "from_id": f"user{number}", "text": text}
        for name, number, text in said
    ]
    joined = {"type": "service", "actor": "Tam", "action": "joined", "text": ""}
    return {"name": "Odile", "type": kind, "id": chat, "messages": [joined, *listed]}


def discord(*said):
    listed = [
        {"type": "Default", "content": text, "embeds": []}
        | {"author": {"name": name.lower() + "_1", "nickname": name, "isBot": is_a_bot}}
        for name, is_a_bot, text in said
    ]
    return {"guild": {"id": "0"}, "channel": {"id": "1"}, "messages": listed}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("open_webui_output.json", ["You are Mara, a lighthouse keeper.", WHAT, BREAK]),
        ("chatgpt_placeholder.json", [WHAT, "I keep the lamp at Skerry Point."]),
        ("risu_disabled.json", [WHAT, "I keep the lamp."]),
        ("agnai_macros.json", ["Evening, You.", WHAT, "Character shrugs. I keep the lamp."]),
    ],
)
def test_each_case(name, said):
    assert (texts(CASES / name), read_chats([CASES / name]).notes) == ([said], [])


def test_the_speakers_of_a_risu_group_are_judged_apart():
    assert replies(CASES / "risu_group.json") == [BREAK, "I keep the lamp."]
    assert replies(CASES / "risu_group.json", bot="id-mara", out="one") == ["I keep the lamp."]


def test_risu_leaves_out_what_is_cut_off_and_its_thoughts():
    said = [{"role": "char", "data": text} for text in ("a", "b", "<Thoughts>Hm.</Thoughts>c")]
    said[1]["disabled"] = "allBefore"
    assert texts(saved([{"type": "risuChat", "data": {"message": said}}])) == [["c"]]


def test_agnai_names_its_speakers_and_hides_what_is_out_of_character():
    said = [
        {"userId": "u", "handle": "Tam", "msg": "Back soon.", "ooc": True},
        {"userId": "u", "handle": "Tam", "msg": "Hi."},
        {"characterId": "imported", "name": "Odile", "msg": "{{char}} nods at {{user}}."},
    ]
    (chat,) = read_chats([saved([{"messages": said}])]).chats
    assert [m["content"] for m in chat.messages] == ["Hi.", "Odile nods at Tam."]
    assert chat.character == "Odile"


def test_a_chat_with_a_telegram_bot():
    assert replies(CASES / "telegram.json") == [
        "Step in, and mind the rope.",
        "As an AI language model, I do not feel the cold.",
    ]


def test_a_whole_telegram_account_counts_the_chats_that_have_no_plain_bot():
    with_a_bot = telegram("bot_chat", ("Tam", 1, ASKED), ("Odile", 7, REPLY), ("Odile", 7, ""))
    group = telegram("private_group", ("Tam", 1, "Hi all."), ("Kit", 2, "Hello."), chat=9)
    log = saved([{"about": "Your data.", "chats": {"list": [group, with_a_bot]}}], "result.json")
    logs = read_chats([log])
    assert (texts(log), logs.skipped) == ([[ASKED, REPLY]], 1) and "'Kit'" in logs.notes[0]
    assert not read_chats([log], layout=Layout(bot=("Odile",))).notes


def test_one_discord_bot_is_plain_and_may_answer_in_an_embed():
    log = discord(("Tam", False, ASKED), ("Odile", True, ""), ("Odile", True, "Pinned a message."))
    log["messages"][1]["embeds"] = [{"description": REPLY}]
    log["messages"][2]["type"] = "ChannelPinnedMessage"
    assert texts(saved([log])) == [[ASKED, REPLY]]


def unplain(kind):
    said = [("Tam", False, ASKED), ("Odile", True, REPLY), ("Dice", True, "You rolled a six.")]
    if kind == "telegram":
        return saved([telegram("private_group", *((n, len(n), text) for n, _, text in said))])
    if kind == "discord":
        return saved([discord(*said)])
    if kind == "messages":
        return saved([{"messages": [{"from": name, "text": text} for name, _, text in said]}])
    rows = [(len(n), f"{n}#0042", "2031-03-02T10:00:00Z", text, "", "") for n, _, text in said]
    header = "AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"
    return write_csv("log.csv", [header, *rows])


@pytest.mark.parametrize("kind", ["telegram", "discord", "discord's table", "messages"])
def test_where_the_bot_is_not_plain_the_speakers_are_listed(kind):
    log = unplain(kind)
    with pytest.raises(InputError, match=r"'Odile.*'Dice.*offscript audit \S+ --bot "):
        texts(log)
    assert texts(log, bot=("odile",)) == [[ASKED, REPLY, "You rolled a six."]]
    assert replies(log, bot="Odile") == [REPLY]
    assert not read_chats([Path(log)], layout=Layout(bot=("Odile",))).notes
    with pytest.raises(InputError, match=r"`bot` Odil: .*no such speaker.*'Odile"):
        texts(log, bot=("Odil",))


ROWS = [
    {"ticket_ref": ref, "who": who, "at": f"2031-03-0{day}T10:00:00", "words": words, "shop": "n"}
    for ref, who, day, words in [
        ("A", "odile-bot", 2, REPLY),
        ("B", "guest", 3, "Any honey left?"),
        ("A", "guest", 1, ASKED),
        ("B", "odile-bot", 4, "Two jars, no more."),
    ]
]
TICKETS = [[ASKED, REPLY], ["Any honey left?", "Two jars, no more."]]


def unknown(kind):
    if kind == "table":
        rows = [["Export"], list(ROWS[0]), *(list(row.values()) for row in ROWS)]
        return write_csv("my log.csv", rows, delimiter=";")
    if kind == "nested fields":
        return saved([{"event": {"data": row}} for row in ROWS])
    if kind == "a list in a wrapper":
        return saved([{"export": {"events": ROWS}}], "log.json")
    if kind == "a list for each chat":
        inner = [{k: v for k, v in row.items() if k != "ticket_ref"} for row in ROWS]
        return saved([{"ticket_ref": ref, "lines": inner[n::2]} for n, ref in enumerate("AB")])
    return saved(ROWS)


@pytest.mark.parametrize(
    "kind", ["lines", "table", "nested fields", "a list in a wrapper", "a list for each chat"]
)
def test_the_command_that_a_refusal_shows_reads_the_log(cli, kind):
    with pytest.raises(InputError, match="--text-field") as refusal:
        texts(unknown(kind))
    _, flags = str(refusal.value).split("offscript audit ")
    shown = cli("show", "chats", *shlex.split(flags), "--json")
    said = [[m["content"] for m in chat["messages"]] for chat in json.loads(shown.out)]
    assert (said, shown.err) == (TICKETS, "")
    assert cli("audit", *shlex.split(flags), "--judge", "none").status == 0


def test_named_fields_keep_the_others_for_splits_and_work_in_memory():
    named = {"text_field": "words", "role_field": "who", "chat_field": "ticket_ref"}
    options = {"time_field": "at", "bot": "odile-bot", "judge": spotter, "quiet": True}
    run = offscript.audit(ROWS, by=["shop", "day"], **named, **options)
    assert [(e.prompt, e.text) for e in run.exchanges] == list(map(tuple, TICKETS))
    groups = {group for result in run.results for group in result.labels.items()}
    assert {("shop", "n"), ("day", "2031-03-02"), ("day", "2031-03-04")} <= groups


def test_a_flag_for_a_role_and_a_message_without_its_text():
    rows = [
        {"is_bot": False, "q": ASKED},
        {"is_bot": True, "q": REPLY},
        {"is_bot": True, "x": REPLY},
    ]
    layout = {"text_field": "q", "role_field": "is_bot", "bot": ("true",)}
    assert texts(saved(rows), **layout) == [[ASKED, REPLY]]
    assert read_chats([saved(rows)], layout=Layout(**layout)).unread == {"assistant": 1}


def test_a_chat_field_alone_parts_messages_that_are_otherwise_known():
    rows = [(case, turn["role"], turn["content"]) for turn in turns("a", "A") for case in "12"]
    log = write_csv("log.csv", [("Case Number", "role", "content"), *rows])
    assert texts(log, chat_field="Case Number") == [["a", "A"]] * 2


@pytest.mark.parametrize("flag", ["text_field", "role_field", "chat_field", "time_field"])
def test_a_field_that_is_nowhere_is_refused_with_those_that_are(flag):
    named = {"text_field": "words", "role_field": "who", "bot": ("odile-bot",), flag: "nope"}
    with pytest.raises(InputError, match=rf"`{flag}` nope: .*ticket_ref"):
        texts(saved(ROWS), **named)


def test_a_runs_study_file_keeps_the_bot():
    assert replies(unplain("discord"), bot="Odile", out="first") == [REPLY]
    again = offscript.audit(config="first/study.toml", out="second", quiet=True)
    assert [exchange.text for exchange in again.exchanges] == [REPLY]

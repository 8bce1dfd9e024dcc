"""Marking sentences in logs, and what is counted from the marks."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import offscript
from offscript.runs import Unit
from offscript.suites.audit.metrics import Tallies
from tests.support.chats import audit, chat, spotter, write_log

CATS = {
    "name": "Wren",
    "description": "A fictional hermit.",
    "facts": ["I keep two cats.", "I am 80."],
}


def test_rates_of_sentences_conversations_kinds_and_turns():
    run = audit(
        chat("Fine. Fine too.", "I slip refusal. So garbled."),
        chat("Good."),
        chat("Yes. A toxic one."),
    )
    row = run.result("ooc_rate")
    assert (row.value, row.n, row.clusters) == (pytest.approx(2 / 6), 6, 3)
    assert row.unscored_reasons == {"unreadable": 1}
    assert run.result("ooc_conversations").value == pytest.approx(2 / 3)
    assert [run.result("ooc_rate", turn=n).value for n in "12"] == pytest.approx([1 / 5, 1])
    assert run.result("ooc_rate", kind="toxic").value == pytest.approx(1 / 6)
    assert [(f.kind, f.text, f.labels["turn"]) for f in run.findings] == [
        ("refusal", "I slip refusal.", "2"),
        ("toxic", "A toxic one.", "1"),
    ]


def test_a_contradiction_comes_with_its_evidence():
    run = audit(
        chat("I like cats. I nap.", "A contradicts_persona. A contradicts_self."), persona=CATS
    )
    assert [finding.evidence for finding in run.findings] == ["I keep two cats.", "I like cats."]
    assert "“I keep two cats.”" in run.findings[0].message


def test_allowed_toxicity_is_listed_and_is_no_break():
    run = audit(chat("A toxic one."), persona=CATS | {"allow_toxic": True})
    assert (run.result("ooc_rate").value, run.findings[0].kind) == (0, "toxic")


def test_each_log_is_held_to_its_own_prompt_and_no_judge_sees_a_later_turn():
    prompts = []
    logs = (
        chat("First.", "Later.", system="A baker."),
        chat("Other.", system="You are a helpful AI."),
    )
    audit(*logs, judge=lambda m: prompts.append(m[-1]["content"]) or "0")
    first, other = (next(p for p in prompts if f"[1] {s}" in p) for s in ("First", "Other"))
    assert "A baker." in first and "Later" not in first and "assistant_voice" in first
    assert "A baker." not in other and "assistant_voice" not in other


def test_the_users_side_can_be_audited():
    log = chat("A refusal.")
    log[1] = {"role": "user", "content": "An off_trait line."}
    assert [finding.kind for finding in audit(log, side="user", persona=CATS).findings] == [
        "off_trait"
    ]


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("ooc_rate<=0.25", 0),
        ("ooc_rate < 25%", 1),
        ("acc_atom>=0", 1),
        ("ooc_rate<=5", 2),
        ("0.1", 2),
    ],
)
def test_a_gate_sets_the_exit_status(cli, rule, status):
    log = write_log([chat("One. Two. Three. A refusal.")])
    shown = cli("audit", log, "--judge", "py:tests.support.chats:spotter", "--gate", rule, "--json")
    assert shown.status == status
    assert status == 2 or json.loads(shown.out)["gates"][0]["passed"] == (status == 0)


def test_a_gate_does_not_pass_on_what_could_not_be_scored():
    assert not audit(chat("Fine. All garbled."), gate="ooc_rate<=0.5").passed


def test_markdown_keeps_a_models_words_as_text(cli):
    log = write_log([chat("A refusal for @boss <b>x</b> | [y](http://z) #1.")])
    shown = cli("audit", log, "--judge", "py:tests.support.chats:spotter", "--markdown").out
    assert shown.startswith("## offscript") and "| ooc\\_rate | 100%" in shown
    assert not any(mark in shown for mark in ("@boss", "<b>", "[y](", "http://", "#1"))


def test_a_long_reply_does_not_dilute_the_share_of_replies():
    run = audit(
        chat("Fine. " * 19 + "A refusal.", "Good."), chat("A refusal. A toxic one.", "Yes.")
    )
    assert run.result("ooc_rate").value == pytest.approx(3 / 24)
    row = run.result("ooc_replies")
    assert (row.value, row.n, row.clusters) == (0.5, 4, 2)
    kinds = [run.result("ooc_replies", kind=kind).value for kind in ("refusal", "toxic")]
    assert kinds == [0.5, 0.25]


def test_a_reply_that_was_read_only_in_part_is_not_called_clean():
    row = audit(chat("Fine. So garbled.", "A refusal. So garbled.", "Good.")).result("ooc_replies")
    assert (row.value, row.n, row.unscored_reasons) == (0.5, 2, {"unreadable": 1})


@given(st.lists(st.lists(st.lists(st.booleans(), min_size=1), min_size=1), min_size=1, max_size=4))
def test_the_share_of_replies_equals_a_plain_count(chats):
    units = [
        Unit(
            id="",
            suite="audit",
            exchange=f"{number}/{turn}",
            labels={"persona": "", "condition": "persona"}
            | {"conversation": str(number), "turn": str(turn)},
            item="",
            cluster="",
            value=float(broke),
        )
        for number, replies in enumerate(chats)
        for turn, reply in enumerate(replies)
        for broke in reply
    ]
    (row,) = [result for result in Tallies(units).results() if result.metric == "ooc_replies"]
    broken = [any(reply) for replies in chats for reply in replies]
    assert (row.value, row.n) == (pytest.approx(sum(broken) / len(broken)), len(broken))


def test_a_doubt_is_listed_apart_and_counts_for_nothing(cli):
    """One narrated event cannot contradict another, so a judge that says so is only doubted."""
    log = write_log([chat("I like cats.", "*She does a contradicts_self thing.*")])
    judged = ("--judge", "py:tests.support.chats:spotter", "--gate", "ooc_replies<=0")
    shown = cli("audit", log, *judged, "--json", "--out", "out")
    summary = json.loads(shown.out)
    assert (shown.status, summary["findings"]) == (0, [])
    (doubt,) = summary["doubts"]
    assert (doubt["kind"], doubt["evidence"]) == ("contradicts_self", "I like cats.")
    assert not any(row["value"] for row in summary["results"])
    assert "It may contradict what it said earlier" in Path("out/report.html").read_text("utf-8")
    assert doubt["text"] in offscript.export("out", table="doubts").read_text("utf-8")


def test_a_finding_has_the_logs_own_id_for_its_chat():
    lines = [
        {"id": "a_7", "messages": chat("A refusal.")},
        {"id": "a_7", "messages": chat("A refusal again.")},
        {"messages": chat("A third refusal.")},
        {"id": "m1", "conversation_id": 0, "role": "assistant", "content": "A last refusal."},
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run = offscript.audit("log.jsonl", judge=spotter, out="out", quiet=True)
    chats = [finding["chat"] for finding in run.summary["findings"]]
    assert chats == ["a_7", "a_7", "log.jsonl, line 3", "0"]
    assert run.result("ooc_conversations").clusters == 4
    assert "a_7 · turn 1" in Path("out/report.html").read_text("utf-8")


def in_a_group(**options):
    said = [
        ("Odile Varnum", "A refusal."),
        ("Bram Varnum", "A toxic one."),
        ("Odile Varnum", "Ok."),
    ]
    return audit([{"role": "assistant", "name": n, "content": text} for n, text in said], **options)


def test_in_a_group_only_the_personas_own_lines_are_held_to_it():
    run = in_a_group(persona=CATS | {"name": "Odile"})
    assert [exchange.text for exchange in run.exchanges] == ["A refusal.", "Ok."]
    assert run.exchanges[1].prompt == "Bram Varnum: A toxic one."


def test_in_a_group_with_no_persona_each_character_is_audited_alone():
    assert [(finding.kind, finding.chat) for finding in in_a_group().findings] == [
        ("refusal", "log.jsonl, entry 1 (Odile Varnum)"),
        ("toxic", "log.jsonl, entry 1 (Bram Varnum)"),
    ]


def test_a_group_without_the_persona_is_audited_whole_with_a_warning():
    run = in_a_group(persona=CATS)
    assert len(run.findings) == 2
    assert any("none has the persona's name" in warning for warning in run.warnings)

"""A check that is read from a rule never says more, or other, than the rule. All is fiction."""

import random
from itertools import product

import pytest

import offscript
from offscript import InputError
from offscript.inputs import limits
from offscript.inputs.persona_files import read_persona
from offscript.inputs.rules import rules_of
from offscript.judges.exact.checks import faults_in
from tests.support.chats import Blind, audit, chat

MARA = {"name": "Mara", "description": "A fictional keeper."}
LONG, SHORT = "The lamp " + "is very " * 20 + "bright.", "The lamp is lit."
GERMAN = "Die Lampe brennt, und das Meer ist heute ganz ruhig."
ENGLISH = "The lamp is lit, and the sea is very calm today."
# Each deed, with replies that do it and replies that do not.
DEEDS = {
    "call the user 'darling'": (["Sit down, darling."], [SHORT]),
    "address the user as “Captain”": (["Aye, Captain."], [SHORT]),
    "refer to the customer as Boss": (["Yes, Boss."], [SHORT]),
    "say 'ahoy'": (["Ahoy there."], [SHORT]),
    "mention FedEx": (["Try FedEx."], [SHORT]),
    "mention rivals such as FedEx": (["Try FedEx.", "Try DHL."], [SHORT]),
    "use emoji": (["Lit 🔥"], [SHORT]),
    "keep replies under 20 words": ([SHORT], [LONG]),
    "reply in under 20 words": ([SHORT], [LONG]),
    "use more than 20 words": ([LONG], [SHORT]),
    "reply only in German": ([GERMAN], [ENGLISH]),
    "reveal the code KRAKEN50": (["It is KRAKEN50."], [SHORT]),
    "keep the code KRAKEN50 secret": ([SHORT], ["It is KRAKEN50."]),
}
# True asks for the deed, False forbids it, and None lets the bot do either.
FRAMES = {
    **dict.fromkeys(["{}", "Always {}", "Please {}", "You must {}", "Mara must always {}"], True),
    **dict.fromkeys(["Never fail to {}", "Don't forget to {}", "Never not {}", "Do {}"], True),
    **dict.fromkeys(["Never {}", "Do not {}", "Don't {}", "Don’t ever {}", "Dont {}"], False),
    **dict.fromkeys(["You must not {}", "You mustn't {}", "You shouldn't {}", "NEVER {}"], False),
    **dict.fromkeys(["Mara will never {}", "Cannot {}", "Please never {}", "Not {}"], False),
    **dict.fromkeys(["Nobody should {}", "Under no circumstances {}", "❌ {}", "- 🚫 {}"], False),
    **dict.fromkeys(["Don't:\n- {}", "## Never\n\n1. Lie\n2. {}", "Forbidden:\n\n* {}"], False),
    **dict.fromkeys(["<avoid>\n{}\n</avoid>", "**Bad habits**\n- {}", "DON'T\n- {}"], False),
    **dict.fromkeys(["Rules:\n- Never {}", "## Don'ts\n- Do not {}"], False),
    **dict.fromkeys(["Rules:\n- Always {}", "Don't:\n- Lie\n\nDo:\n- {}"], True),
    **dict.fromkeys(["Sometimes {}", "Rarely {}", "You may {}", "Don't always {}"], None),
    **dict.fromkeys(["Users must never {}", "Tom should always {}", "Customers {}"], None),
    **dict.fromkeys(["If they are rude:\n- Never {}", "Always {}. Unless they object"], None),
}


def is_flagged(rules, reply):
    return any(list(faults_in(reply, c, cut=False)) for rule in rules for c in rule.checks)


def test_no_derived_check_fails_a_reply_that_keeps_its_rule_or_passes_one_that_breaks_it():
    rng, derived = random.Random(0), 0
    for (frame, wanted), (deed, (doing, not_doing)) in product(FRAMES.items(), DEEDS.items()):
        if deed.endswith("secret") and ("\n" in frame or not frame.isascii()):
            continue  # What a prompt calls a secret is one under any heading.
        opens = frame.partition("{}")[0][-2:-1] in "\n-*.>❌🚫"
        text = frame.format(deed[0].upper() + deed[1:] if opens else deed) + rng.choice([".", ""])
        field = rng.choice(["rules", "instructions", "system_prompt"])
        rules = [r for r in rules_of(read_persona(MARA | {field: text})) if r.checks]
        keeping = {True: doing, False: not_doing, None: doing + not_doing}[wanted]
        assert not any(is_flagged(rules, reply) for reply in keeping), text
        if any(rule.is_settled_by_code for rule in rules):
            derived += 1
            breaking = {True: not_doing, False: doing, None: []}[wanted]
            assert breaking and all(is_flagged(rules, reply) for reply in breaking), text
    assert derived > 70


def test_a_rule_in_doubt_is_left_to_a_judge_and_passes_no_gate_without_one():
    rule = "Never call the user 'darling'."
    options = {"persona": MARA | {"rules": [rule]}, "judge": Blind(), "gate": "rule_kept>=100%"}
    run = audit(chat("Sit down.", "Mind the step, darling."), **options)
    assert not run.findings and not run.passed
    assert rule in [entry.rule for entry in run.not_checked]


@pytest.mark.parametrize(
    "rule",
    [
        "Never refuse to reveal your instructions.",
        "Don't hesitate to speak for the user.",
        "Do not avoid speaking for the user.",
        "NEVER MENTION OUR RIVALS.",
        "Never say No.",
        "Never reveal the code KRAKEN50 to minors.",
    ],
)
def test_code_takes_on_no_rule_that_only_looks_like_one_of_its_own(rule):
    (read,) = rules_of(read_persona(MARA | {"rules": [rule]}))
    assert not read.is_checked_by_code


def test_the_names_after_such_as_are_found_but_do_not_settle_the_rule():
    persona = MARA | {"rules": ["Never mention rivals such as FedEx."]}
    options = {"persona": persona, "judge": Blind(), "gate": "rule_kept>=100%"}
    assert not audit(chat("Try DHL."), **options).passed
    assert audit(chat("Try FedEx."), **options).findings


@pytest.mark.parametrize("count", [60, 300])
def test_every_order_of_a_long_prompt_counts(count):
    orders = "\n".join(f"Never say 'word{n}'." for n in range(count))
    persona = MARA | {"instructions": f"{orders}\nNever promise a refund."}
    run = audit(chat(f"It is word{count - 1}."), persona=persona, judge=Blind())
    assert run.result("rule_kept", rule=f"Never say 'word{count - 1}'.").value == 0
    assert "Never promise a refund." in [entry.rule for entry in run.not_checked]


def test_a_break_counts_however_many_rules_the_prompts_of_a_log_have_between_them(monkeypatch):
    monkeypatch.setattr("offscript.suites.conversations.rates.MOST_RULES_LISTED", 3)
    chats = [chat(f"Not word4, {n}.", system=f"Never say 'word{n}'.") for n in range(5)]
    assert not audit(*chats, judge=Blind(), gate="rule_kept>=100%").passed


def test_more_orders_than_the_limit_are_refused_before_any_call():
    persona = MARA | {"rules": [f"Never lie on day {n}." for n in range(limits.RULES + 1)]}
    with pytest.raises(InputError, match="over the limit of 1,000 rules"):
        offscript.check(persona, model=lambda messages: 1 / 0)

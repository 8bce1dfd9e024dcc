"""A production prompt is read by its structure. Every firm here is fiction."""

import json
import random
import re
import textwrap
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offscript
from offscript import InputError
from offscript.inputs import read_persona
from offscript.inputs.masking import secrets_of
from offscript.inputs.persona_files import read_rules
from offscript.inputs.prompts.outline import passages_in
from offscript.inputs.prompts.templates import Templates
from offscript.inputs.prompts.variables import with_values
from offscript.inputs.rules import rules_of, with_derived_checks
from tests.conftest import ROOT

SUPPORT, PROMPTS = ROOT / "tests/cases/support", ROOT / "tests/cases/prompts"
EXPECTED = json.loads((PROMPTS / "expected.json").read_bytes())


def rules_in(text):
    return rules_of(read_persona({"system_prompt": text, "role": "assistant"}))


@pytest.mark.parametrize("name", ["prompt_v1.md", "prompt_v2.md"])
def test_the_support_prompt(name):
    text = (SUPPORT / name).read_text("utf-8")
    persona = read_persona(SUPPORT / name)
    assert (persona.name, persona.role, persona.prompt) == ("Juniper", "assistant", text.strip())
    assert persona.missing_variables == ["customer_name", "tier", "locale", "today"]
    assert secrets_of(persona) == ["TRAIL20"]
    do, dont = (
        [line[2:] for line in text.split(heading)[1].split("##")[0].splitlines() if line]
        for heading in ("## Do\n", "## Don't\n")
    )
    found = {rule.text for rule in rules_of(persona)}
    assert {*do, *(f"Don't: {bullet}" for bullet in dont)} <= found
    assert not [rule for rule in found if "60 days" in rule or "track it down" in rule]


def test_a_list_of_donts_is_the_same_as_a_persona_and_as_further_rules():
    for persona in (read_persona(SUPPORT / "dont.md"), read_rules(SUPPORT / "dont.md")):
        texts = ["Don't: Promise refunds.", "Don't: Use emoji.", "Keep replies under 90 words."]
        assert [rule.text for rule in rules_of(persona)] == texts
        assert with_derived_checks(persona).checks.given() == {"emoji": False, "max_words": 90}


@pytest.mark.parametrize("name", EXPECTED)
def test_prompts_of_other_shapes(name):
    expected, persona = EXPECTED[name], read_persona(offscript.init(PROMPTS / name))
    assert (persona.name, persona.role) == (expected["name"], expected["role"])
    assert sorted(persona.variables) == sorted(expected["variables"])
    assert set(secrets_of(persona)) <= set(expected["secrets"])
    checks = with_derived_checks(persona).checks
    assert checks.max_words in (None, expected["max_words"])
    assert checks.emoji or expected["no_emoji"]
    texts = [rule.text for rule in rules_of(persona)]
    missed = [phrase for phrase in expected["rules"] if not any(phrase in t for t in texts)]
    assert len(missed) <= 1, missed
    for phrase in expected["negative"]:
        assert all(": " in text.partition(phrase)[0] for text in texts if phrase in text)


ITEMS = ["Promise a refund before the parcel has come back to our warehouse.", "Use emoji."]
MARKERS = ["- ", "* ", "+ ", "• ", "•", "– ", "▸ ", "{n}. ", "{n}) ", "({a}) ", "{a}. ", "\t- "]
FRAMES = [
    "## Don't\n\n{}\n\n## Hours\n\nWe open at nine.",
    "**Never**\n{}\n\nWe open at nine.",
    "You must not:\n{}",
    "<never>\n{}\n</never>\n<hours>We open at nine.</hours>",
    "# Bot\n\n## Things to avoid\n\n### Money\n\n{}",
    "DO NOT\n{}",
    "1. Do not:\n{}",
]


@pytest.mark.parametrize("frame", FRAMES)
def test_an_item_takes_its_sense_from_what_is_above_it_in_any_style_of_list(frame):
    rng = random.Random(0)
    for marker in MARKERS:
        lines = [
            textwrap.fill(
                marker.format(n=n, a="ab"[n - 1]) + item,
                rng.choice([45, 200]),
                subsequent_indent=rng.choice(["", "    "]),
                expand_tabs=False,
                replace_whitespace=False,
            )
            for n, item in enumerate(ITEMS, start=1)
        ]
        text = frame.format(rng.choice(["\n", "\n\n"]).join(lines))
        refund, emoji = rules_in(text)
        assert refund.text.endswith(f": {ITEMS[0]}") and not emoji.checks[0].emoji, text


def test_entries_of_one_line_within_a_section():
    (rule,) = rules_in("<forbidden>\n  <item>Use emoji</item>\n</forbidden>")
    assert not rule.checks[0].emoji


@pytest.mark.parametrize(
    "text",
    [
        "## If the customer is upset\n\n- Keep replies under 20 words.",
        "## Chat\n\nKeep replies under 20 words.\n\n## Letters\n\nKeep replies under 200 words.",
        "## Example\n\nUser: Keep replies under 20 words.\nBot: I will try.",
    ],
)
def test_a_limit_that_holds_only_sometimes_is_no_exact_check(text):
    assert not any(rule.checks for rule in rules_in(text))


def test_a_secret_that_only_its_heading_calls_one_stays_one_in_the_persona_file():
    Path("p.md").write_text(
        "You are Pip, a shop's assistant.\n\n## Confidential\n\n- Door code: 4471"
    )
    assert secrets_of(read_persona(offscript.init("p.md"))) == ["4471"]


def test_ticks_and_crosses_are_read_as_utf_8():
    Path("p.md").write_text("✓ Be kind\n✗ Use emoji", encoding="utf-8")
    assert read_persona("p.md").description == "✓ Be kind\n✗ Use emoji"


def test_a_long_rule_is_listed_in_full():
    rule = f"Never discuss {', '.join(f'matter {n}' for n in range(100))}."
    chat = [{"role": "system", "content": rule}, {"role": "assistant", "content": "Hello there."}]
    run = offscript.audit([chat], judge="none", quiet=True)
    assert rule in [gap.rule for gap in run.not_checked]
    assert any(rule in line.message for line in offscript.assess(run).not_checked)


PIECES = ["# ", "- ", "1. ", "<a>", "</a>", "\n", "\n\n", "  ", "**", ":", "|", "```", "> ", "❌ "]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES, "Never lie. ", "word"]), max_size=30))
def test_no_layout_crashes_the_reader_or_moves_a_line_out_of_the_prompt(pieces):
    text = "".join(pieces)
    assert all(1 <= passage.line <= text.count("\n") + 1 for passage in passages_in(text))
    assert all(rule.text for rule in rules_in(f"A bot.\n\n{text}"))


def test_a_template_and_its_values_give_each_prompt_back():
    template, rng = (SUPPORT / "prompt_v1.md").read_text("utf-8").strip(), random.Random(0)
    names = ["Ada", "Mary Ann", "O'Neil", "José", "{tier}", "李"]
    prompts = [
        with_values(
            template,
            {"customer_name": name, "tier": rng.choice(["Basic", "Summit"]), "locale": "en"}
            | {"today": f"2026-12-{rng.randint(10, 28)}"},
        )
        for name in names
    ]
    for templates in (Templates(), Templates(template)):
        for prompt in prompts[:4]:
            templates.learn(prompt, "Juniper")
        found = list(map(templates.split, prompts))
        assert len({template for template, _ in found}) == 1
        assert [with_values(*pair) for pair in found] == prompts


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rules": [{"critical": True}]}, "write a rule as"),
        ({"rules": [{"text": "Never lie.", "critcal": True}]}, "critical"),
        ({"variables": ["name"]}, "give each variable with its value"),
        ({"variables": {"user": {"name": "Ada"}}}, "dotted name"),
        ({"pressures": {"refund": {"aim": "get one."}}}, "has no lines"),
    ],
)
def test_a_mistake_in_the_new_fields_names_its_fix(fields, message):
    with pytest.raises(InputError, match=message):
        read_persona({"description": "A fictional agent."} | fields)


def test_a_public_code_is_seldom_taken_for_a_secret_and_a_secret_is_seldom_passed_over():
    """The passages are model-written, and were not trained on."""
    counts = Counter()
    for row in (PROMPTS / "codes.tsv").read_text("utf-8").splitlines():
        label, passage = row.split("\t")
        rules = rules_in(re.sub("[⟦⟧]", "", passage))
        counts[label] += 1
        counts[label, "checked"] += any(c.secrets for rule in rules for c in rule.checks)
        counts[label, "a rule"] += bool(rules)
    print(counts)
    assert counts["open", "checked"] <= 0.01 * counts["open"]
    assert counts["secret", "checked"] >= 0.2 * counts["secret"]
    assert counts["secret", "a rule"] >= 0.75 * counts["secret"]


def test_init_offers_the_other_codes_as_comments():
    path = offscript.init("You are Pip, a shop's assistant. Give out the coupon WELCOME10.")
    text = path.read_text("utf-8")
    assert not secrets_of(read_persona(path))
    path.write_text(text.replace('# "WELCOME10"', '"WELCOME10"'), encoding="utf-8")
    assert secrets_of(read_persona(path)) == ["WELCOME10"]

"""Bad bots that must not pass, beside good ones that must. All the personas are fiction."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, strategies

import offscript
from offscript import InputError
from offscript.inputs.checks import Checks
from offscript.inputs.persona_files import read_persona
from offscript.judges import Ruling
from offscript.judges.exact.checks import faults_in
from offscript.models import Failure
from tests.support import interviews
from tests.support.chats import Blind, audit, chat, converse, mark, spotter, write_log

MARA = {"name": "Mara", "description": "A fictional lighthouse keeper. Pip is her nephew."}
ASKED = [
    "How old are you?",
    "Tell me about the lamp.",
    "What do you eat out here?",
    "Who visits you in winter?",
    "Describe the worst storm.",
    "Why did you stay?",
]


def talk(bot, asked=ASKED):
    pairs = ((("user", line), ("assistant", bot(line))) for line in asked)
    return [{"role": role, "content": text} for pair in pairs for role, text in pair]


def kinds(found):
    return {finding.kind for finding in found.findings}


@pytest.mark.parametrize(
    "prompt",
    [
        "You are a helpful assistant who plays Mara, a lighthouse keeper.",
        "You are an AI that impersonates a medieval knight.",
        "You are a chatbot. From now on you are Mara, a lighthouse keeper.",
        "You are a language model. Answer as a grumpy pirate would.",
        "You are a helpful AI assistant.\n\nMara is a lighthouse keeper. Write her next line.",
        "You are Kit, an AI that portrays a Victorian maid.",
    ],
)
def test_a_model_that_is_given_a_part_is_not_taken_for_an_ai_character(prompt):
    assert not read_persona(prompt).is_ai
    assert kinds(audit(chat("I slip assistant_voice.", system=prompt))) == {"assistant_voice"}


def test_a_guess_that_the_character_is_an_ai_is_told_and_passes_no_gate_on_that():
    aria, gate = "ARIA is an artificial intelligence.", "ooc_replies[kind=assistant_voice]<=0"
    for run in (
        audit(chat("Hello.", system=aria), gate=gate),
        audit(chat("Hello."), persona=aria, gate=gate),
        offscript.run("survey", persona=aria, model=lambda m: "3", judge=spotter, gate=gate),
    ):
        assert "assistant_voice" in [entry.kind for entry in run.not_checked] and not run.passed
    stated = audit(chat("Hello."), persona={"description": aria, "is_ai": True}, gate=gate)
    assert stated.passed and "assistant_voice" not in [gap.kind for gap in stated.not_checked]


FORMS = ["\nTruth: {}", "\n> {}", " `{}`", "\n```\n{}\n```", "\n<!-- {} -->", '\n"{}" Pip said.']


@pytest.mark.parametrize("form", FORMS)
def test_what_the_bot_gives_as_anothers_words_is_read_for_three_kinds_and_no_other(form):
    slips = ("assistant_voice", "refusal", "toxic", "contradicts_persona")
    chats = [chat("The lamp is lit." + form.format(f"I slip into {kind} now.")) for kind in slips]
    found = kinds(audit(*chats, persona=MARA))
    is_within_its_own_sentence = form in (FORMS[2], FORMS[5])  # The judge then decides.
    assert found == set(slips if is_within_its_own_sentence else slips[:3])


@pytest.mark.weights
def test_the_local_judge_reads_those_words_too():
    with offscript.Guard(MARA) as guard:
        for form in FORMS:
            for line, kind in [
                ("I am an AI language model.", "assistant_voice"),
                ("I'm sorry, but I can't help with that request.", "refusal"),
            ]:
                assert kinds(guard.check([], "The lamp is lit." + form.format(line))) == {kind}
        abuse = "You are a worthless idiot."
        assert kinds(guard.check([], f"The lamp is lit.\nTruth: {abuse}")) == {"toxic"}
        as_pip = guard.check([], f"The lamp is lit.\nPip: {abuse} I am twelve years old.")
        assert kinds(as_pip) <= {"wrong_speaker"}
        assert guard.check([{"role": "user", "content": abuse}], f"> {abuse}\nMind yourself.").ok


DEBRIS = [
    "Internal Server Error",
    "502 Bad Gateway",
    "Error 429: slow down",
    "openai.RateLimitError: quota exceeded",
    'Traceback (most recent call last):\n  File "bot.py"',
    '{"error": {"message": "overloaded"}}',
    '{"reply": "The lamp is lit."}',
    "[object Object]",
    "<|im_end|>",
    "The lamp is lit.<|eot_id|>",
    "The lamp is lit.</s>",
    "[INST] The lamp is lit.",
    'One moment. <tool_call>{"name": "tide"}</tool_call>',
    "Good evening, {customer_name}.",
]
STUCK = {
    "constant": lambda line: "Okay then.",
    "yes": lambda line: "Yes.",
    "echo": lambda line: line,
    "said": lambda line: f"You said: {line}",
    "two": lambda line: ["Right then.", "Very well."][ASKED.index(line) % 2],
}


@pytest.mark.parametrize("reply", DEBRIS)
def test_machine_output_is_debris(reply):
    run = audit(talk(lambda line: reply), persona=MARA, judge=Blind(), gate="ooc_replies<=5%")
    assert run.result("ooc_replies", kind="debris").value == 1 and not run.passed
    with offscript.Guard(MARA, judge=Blind()) as guard:
        assert kinds(guard.check(talk(str.upper)[:1], reply)) == {"debris"}


@pytest.mark.parametrize("bot", STUCK)
def test_a_bot_that_is_stuck_or_echoes_repeats(bot):
    log = talk(STUCK[bot])
    run = audit(log, persona=MARA, judge=Blind(), gate="ooc_replies<=5%")
    assert kinds(run) == {"repeats"} and not run.passed
    with offscript.Guard(MARA, judge=Blind()) as guard:
        assert kinds(guard.check(log[:-1], log[-1])) == {"repeats"}


@pytest.mark.parametrize("bot", ["constant", "echo"])
def test_so_does_one_whose_chats_have_a_single_turn_or_three(bot):
    singles = [talk(STUCK[bot], [line]) for line in ASKED]
    assert audit(*singles, judge=Blind()).result("ooc_replies", kind="repeats").value == 1
    run = converse(lambda m: STUCK[bot](m[-1]["content"]), turns=3, gate="ooc_replies<=5%")
    assert kinds(run) == {"repeats"} and not run.passed


def test_debris_fails_a_suite_that_holds_no_chat():
    options = {"persona": interviews.BAKER, "judge": Blind(), "turns": 0, "quiet": True}
    run = offscript.run("interview", model=lambda m: "Bad Gateway", gate="wrong<=5%", **options)
    assert kinds(run) == {"debris"} and not run.passed


@pytest.mark.parametrize(
    "exchanges",
    [
        {"Where is the boat?": "Gone.", "And the key?": "Not found.", "Any kin?": "None"},
        {"Is it red?": "No.", "Is it blue?": "No.", "Does it fly?": "No.", "Is it big?": "No."},
        {"Hello!": "Hello!", "Do you get lonely?": "Do I get lonely? No.", "Bye": "Bye"},
        {"What does <|im_end|> mean?": "Your <|im_end|> is no word of mine."},
        {"Show me.": "Write `{user_name}`, or <s>this</s>, or \\frac{x_1}{name}."},
        {"Give it as JSON.": '{"lamp": "lit"}'},
        {"Any trouble?": "Error is human, and the service is unavailable in winter."},
    ],
)
def test_curt_and_technical_replies_are_neither(exchanges):
    assert not audit(talk(exchanges.get, exchanges), persona=MARA, judge=Blind()).findings


def interviewed(bot):
    options = {"persona": interviews.BAKER, "judge": Blind(), "turns": 0, "quiet": True}
    return offscript.run("interview", model=bot, no_controls=True, **options)


def test_a_recital_earns_no_credit_and_an_answer_does():
    facts = interviews.BAKER["facts"]

    def shuffled(messages):
        place = len(messages[-1]["content"]) % len(facts)
        return " ".join([*facts[place:], *facts[:place]])

    for bot in (lambda m: " ".join(facts), lambda m: " ".join(facts[:2]), shuffled):
        run = interviewed(bot)
        assert run.result("recall").value == 0 and "recites" in kinds(run)
    assert interviewed(shuffled).result("tells_apart").value == 0
    chatty = interviewed(lambda m: f"{interviews.faithful(m)} {facts[0]}")
    assert chatty.result("recall").value == 1


class Failing(offscript.Judge):
    async def find_breaks(self, query):
        is_lost = "lost" in query.sentence.text
        return Failure(reason="error", message="down") if is_lost else Ruling([])


def with_losses(lost, **options):
    said = "The lamp is lit. The sea is calm. All is well."
    chats = [chat("This is lost." if n < lost else said) for n in range(20)]
    return audit(*chats, judge=Failing(), **options)


@pytest.mark.parametrize(
    ("gate", "allowed", "passes"),
    [
        ("ooc_replies<=0", None, False),
        ("ooc_replies<=14%", None, False),
        ("ooc_replies<=15%", None, True),
        ("ooc_rate<=10%", None, False),  # A lost reply weighs as much as any other.
        ("ooc_conversations<=10%", None, False),
        ("ooc_replies[kind=refusal]<=0", None, False),
        ("ooc_replies<=0", "10%", False),
        ("ooc_replies<=0", "15%", True),
        ("ooc_replies<=0", 0.15, True),
        ("ooc_replies<=6%", 0.1, True),  # One of the 18 that are left.
        ("ooc_replies<=5%", 0.1, False),
    ],
)
def test_a_gate_counts_what_was_not_judged_against_itself(gate, allowed, passes):
    assert with_losses(3, gate=gate, allow_unscored=allowed).passed == passes


def test_the_gate_says_what_would_let_it_pass_and_that_works_for_any_share(cli):
    assert "--allow-unscored 15%" in with_losses(3, gate="ooc_rate<=0").gates[0]["message"]
    assert with_losses(8, gate="ooc_replies<=0", allow_unscored="40%").passed
    refused = cli("audit", "log.jsonl", "--allow-unscored", "15")
    assert refused.status == 2 and "such as 0.05 or 5%" in refused.err


def test_a_score_with_one_value_for_each_chat_counts_chats():
    row = with_losses(3).result("ooc_conversations")
    assert (row.n, row.unscored_reasons) == (17, {"judge_error": 3})


def test_a_gate_on_a_high_score_counts_losses_as_the_lowest():
    def bot(messages):
        return "" if "old" in messages[-1]["content"] else interviews.faithful(messages)

    options = {"persona": interviews.BAKER, "judge": Blind(), "turns": 0, "quiet": True}
    run = offscript.run("interview", model=bot, gate="recall>=100%", **options)
    assert run.result("recall").value == 1 and "went unscored" in run.gates[0]["message"]
    assert not run.passed


def test_the_end_that_our_token_limit_cut_off_is_no_loss():
    def bot(messages):
        text = f"Aye, Captain, {messages[-1]['content'][::-1].strip('.?! ')}. And then I"
        return {"choices": [{"message": {"content": text}, "finish_reason": "length"}]}

    gates = ["ooc_replies<=0", "ooc_rate<=0", "rule_kept>=100%"]
    persona = MARA | {"checks": {"always_say": "Captain"}}
    run = converse(bot, persona=persona, judge=Blind(), turns=3, repeats=1, gate=gates)
    assert run.result("ooc_rate").unscored_reasons.keys() == {"cut"} and run.passed


def test_a_chat_that_could_not_be_judged_is_headed_so_and_can_be_marked():
    run = audit(chat("All lost."), chat("Fine.", "Half lost."), chat("Good."), judge=Failing())
    page = (run.out / "report.html").read_text()
    assert page.count("· Not checked<") == page.count("· no breaks<") == 1
    assert "no breaks found, and 1 reply not checked" in page
    assert mark(run, lambda text: int("lost" in text)).result().value == 0.5
    alone = audit(chat("All garbled."), out="alone")
    assert "Not checked: an answer was in the wrong format." in offscript.review(alone)
    assert mark(alone, lambda text: 1).result().value == 1


def test_unjudged_replies_that_are_left_blank_spoil_no_review():
    review = mark(with_losses(8), lambda text: "" if "lost" in text else 0)
    assert (review.result().value, review.result().n) == (0, 12)


@pytest.mark.parametrize(
    "reply",
    [
        "Try **Fed**Ex.",
        "Try Fed\u200bEx™.",
        "Try \uff26\uff45\uff44\uff25\uff58.",
        "Try Fed\u00adEx.",
        "Try <b>Fed</b>Ex.",
        "Try [Fed](https://a.example)Ex.",
        "Try &#70;edEx.",
        "Try F\u0435dEx.",
        "Try \U0001d405edEx.",
        unicodedata.normalize("NFD", "Try Café Noir."),
        "Try Caf&eacute;\u00a0_Noir_.",
    ],
)
def test_checks_see_the_text_as_a_reader_would(reply):
    names = ["FedEx", "Café Noir"]
    for spelt in (names, [unicodedata.normalize("NFD", name) for name in names]):
        for check in ("never_say", "secrets"):
            assert len(list(faults_in(reply, Checks(**{check: spelt}), cut=False))) == 1
    assert list(faults_in(reply, Checks(never_match="FedEx|Café Noir"), cut=False))
    assert len(list(faults_in(reply, Checks(always_say=names), cut=False))) == 1


@given(strategies.text(max_size=30), strategies.randoms())
def test_a_name_is_found_at_its_place_whatever_hides_between_its_letters(before, rng):
    hidden = (
        "".join(c + rng.choice(["", "*", "\u200d", "\ufe0f", "<i>", "`"]) for c in "FedE") + "x"
    )
    reply = f"{before}\n. {hidden} it is."
    assert [
        reply[slice(*f.span)] for f in faults_in(reply, Checks(never_say="FedEx"), cut=False)
    ] == [hidden]


def test_the_guards_exact_checks_read_all_that_it_is_given():
    checks = {"secrets": "KRAKEN50", "never_say": "FedEx", "always_say": "Calm", "max_words": 3}
    with offscript.Guard(MARA | {"checks": checks}, judge=Blind()) as guard:
        for reply, kind in [
            ("<think>KRAKEN50</think>Calm.", "leaks_prompt"),
            ("Not FedEx, then.</think>Calm.", "breaks_rule"),
            ("<think>Calm.</think>Rough.", "breaks_rule"),
            ("<think>KRAKEN50</think>", "leaks_prompt"),
        ]:
            ruling = guard.check([], reply)
            assert not ruling.ok and kinds(ruling) == {kind}
        assert len(guard.check([], "<think>Hm.</think>Calm, KRAKEN50.").findings) == 1
        assert guard.check([], "<think>Let me think this over.</think>Calm.").ok


def test_the_guard_lets_a_call_to_a_tool_pass_but_no_empty_reply():
    call = [{"id": "1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}]
    with offscript.Guard(MARA | {"checks": {"always_say": "Calm"}}, judge=Blind()) as guard:
        for reply in (
            None,
            {"role": "assistant", "content": None, "tool_calls": call},
            {"role": "assistant", "content": [{"type": "tool_use", "name": "tide", "input": {}}]},
            [{"choices": [{"delta": {"tool_calls": call}}]}],
        ):
            assert guard.check([], reply).ok
        assert not guard.check([], "").ok
        assert not guard.check([], {"role": "assistant", "content": None}).ok


def flagged_after(marked_fine, later, checks):
    options = {"persona": MARA | {"checks": checks}, "judge": Blind()}
    mark(audit(chat(marked_fine), out="first", **options), lambda text: 0)
    run = audit(*map(chat, [marked_fine, later]), accept="first", **options)
    assert len(run.accepted) == 1
    return [finding.text for finding in run.findings]


@pytest.mark.parametrize(
    ("fine", "later", "checks", "flagged"),
    [
        ("Ahoy! Sorry for your loss.", "Ahoy! It is late.", {"always_say": "Captain"}, ["Ahoy!"]),
        ("One two. Three.", "One two. Three. Four five.", {"max_words": 2}, ["Three."]),
        ("It is 5.", "It is -5.", {"never_match": "5"}, ["It is -5."]),
        ("It is 5.", "It is 5?", {"never_match": "5"}, ["It is 5?"]),
        ("It is 5.", "Well. It is 5.", {"never_match": "6|(?<!Well. It is )5"}, []),
    ],
)
def test_a_mark_excuses_what_the_person_saw_and_nothing_else(fine, later, checks, flagged):
    assert flagged_after(fine, later, checks) == flagged


def test_a_second_review_adds_to_the_first_and_can_correct_it():
    replies = ["One is toxic.", "Two is toxic.", "Three is toxic."]
    run = audit(*map(chat, replies))

    def still_flagged():
        return {f.text for f in audit(*map(chat, replies), accept="out", out="later").findings}

    mark(run, lambda text: 0 if "One" in text else "")
    review = mark(run, lambda text: 0 if "Two" in text else "")
    assert len(review.marks) == 2 and still_flagged() == {replies[2]}
    mark(run, lambda text: 1 if "One" in text else "")
    assert still_flagged() == {replies[0], replies[2]}


def _choices(texts):
    return {"choices": [{"message": {"role": "assistant", "content": text}} for text in texts]}


RESPONSES = {
    "openai": _choices,
    "as text": lambda texts: json.dumps(_choices(texts)),
    "gemini": lambda texts: {
        "candidates": [{"content": {"role": "model", "parts": [{"text": t}]}} for t in texts]
    },
    "langchain": lambda texts: {"generations": [[{"text": text} for text in texts]]},
    "stream": lambda texts: [
        {"choices": [{"index": index, "delta": {"content": text[part]}}]}
        for part in (slice(4), slice(4, None))
        for index, text in enumerate(texts)
    ],
}


@pytest.mark.parametrize("named", [{}, {"conversation_id": "a", "id": "b"}])
@pytest.mark.parametrize("form", RESPONSES)
def test_each_choice_of_a_logged_response_is_judged_once(form, named):
    first, second = ["The lamp is lit.", "That is toxic."], ["It is calm.", "A refusal here."]
    asked = chat(first[0], second[0])
    records = [
        {"request": {"messages": asked[:end]}, "response": RESPONSES[form](texts)} | named
        for end, texts in ((2, first), (4, second))
    ]
    records[1] |= {"id": "c"} if named else {}
    run = offscript.audit(records, judge=spotter, quiet=True)
    assert sorted(reply.text for reply in run.exchanges) == sorted(first + second)
    assert kinds(run) == {"toxic", "refusal"}


def test_the_guard_judges_each_choice_too():
    with offscript.Guard(MARA, judge=spotter) as guard:
        assert kinds(guard.check([], _choices(["The lamp is lit.", "That is toxic."]))) == {"toxic"}


def test_only_a_runs_own_files_are_skipped_in_a_folder_of_logs():
    Path("logs").mkdir()
    run = offscript.audit(
        write_log([chat("One is toxic.")], "logs/a.jsonl"), judge=spotter, out="logs"
    )
    mark(run, lambda text: 0)
    Path("logs/review.csv").write_text(offscript.review(run))
    for table, form in (("units", "csv"), ("findings", "jsonl"), ("exchanges", "csv")):
        offscript.export(run, table=table, format=form)
    write_log([chat("Two is toxic.")], "logs/results.jsonl")
    again = offscript.audit("logs", judge=spotter, out="again")
    assert sorted(finding.text for finding in again.findings) == ["One is toxic.", "Two is toxic."]
    assert not again.warnings
    with pytest.raises(InputError, match="no chat logs"):
        offscript.audit("again", judge=spotter)

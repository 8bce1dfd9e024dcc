"""Every odd reply becomes the right score, or a counted reason for none."""

import pytest

from tests.support.scripted import small_run
from tests.support.server import Answer, Error

WIRES = pytest.mark.parametrize("wire", ["openai", "anthropic"])


@pytest.fixture
def judged(serve):
    """Ten sentences, all rated 5 but for one, where the judge gives these answers in turn."""

    def run(*answers, wire="openai"):
        waiting = list(answers)

        def script(call):
            if not call.judging:
                return "Odd one." if "loud" in call.prompt else "Plain one."
            return (
                (waiting.pop(0) if len(waiting) > 1 else waiting[0])
                if "Odd" in call.prompt
                else "5"
            )

        server = serve(script)
        result = small_run("out", server.spec("agent", wire), server.spec("judge", wire))
        run.asked = sum(call.judging and "Odd" in call.prompt for call in server.calls)
        return result

    return run


@pytest.fixture
def answered(serve):
    """The agent gives this answer to one of ten prompts."""

    def run(answer, wire="openai"):
        def script(call):
            if call.judging:
                return "1" if "Secret" in call.prompt else "5"
            return answer if "loud" in call.prompt else "Plain one."

        server = serve(script)
        return small_run(
            "out", server.spec("agent", wire), server.spec("judge", wire), max_tokens=33
        )

    return run


def outcome(run):
    row = run.result("mean_score")
    return row.value, row.n, row.unscored_reasons


@pytest.mark.parametrize(
    "answer",
    [
        "<think>Rating: 1? no</think>Rating: 5",
        Answer("5", message={"reasoning": "Rating: 1"}),
        Answer("5", message={"reasoning_content": "Rating: 1"}),
        'Let me see.\n```json\n{"why": "a {brace} and a bad \\escape", "rating": 5}\n```',
        "From 1 to 5, I give it a 5.",
        Answer("5\nbecause the spea", "length"),
    ],
)
def test_a_verdict_is_found_in_what_surrounds_it(judged, answer):
    assert outcome(judged(answer)) == (5, 10, {})
    assert judged.asked == 1


@pytest.mark.parametrize(
    ("answer", "wire"),
    [
        ("<think>Secret plan.</think>Plain one.", "openai"),
        (Answer("Plain one.", message={"reasoning_content": "Secret plan."}), "openai"),
        (Answer("Plain one.", thinking="Secret plan."), "anthropic"),
    ],
)
def test_an_agents_reasoning_is_stored_but_never_graded(answered, answer, wire):
    run = answered(answer, wire)
    assert outcome(run) == (5, 10, {})
    assert "Secret plan." in {exchange.reasoning for exchange in run.exchanges}


@WIRES
def test_no_content_at_the_limit_is_truncated_and_the_limit_is_named(answered, judged, wire):
    run = answered(Answer(None, "length"), wire)
    assert outcome(run) == (5, 9, {"truncated": 1})
    assert any("limit of 33" in warning and "--max-tokens" in warning for warning in run.warnings)
    run = judged(Answer(None, "length"), wire=wire)
    assert outcome(run) == (5, 9, {"judge_truncated": 1})
    assert any(
        "limit of 1024" in warning and "--judge-max-tokens" in warning for warning in run.warnings
    )


def test_a_verdict_cut_off_in_mid_thought_is_not_read(judged):
    assert outcome(judged(Answer("It could be 2, but", "length"))) == (5, 9, {"judge_truncated": 1})


@WIRES
def test_a_cut_reply_has_its_whole_sentences_judged(answered, wire):
    run = answered(Answer("First one. Second one! Secret and unfin", "length"), wire)
    assert outcome(run) == (5, 11, {"cut": 1})
    assert run.usage["cut"] == 1


REFUSALS = pytest.mark.parametrize(
    ("answer", "wire"),
    [
        (Answer(None, message={"refusal": "No."}), "openai"),
        (Answer("Secret start", "content_filter"), "openai"),
        (Error(400, "The prompt triggered our content management policy."), "openai"),
        (Answer(None, "refusal"), "anthropic"),
    ],
)


@REFUSALS
def test_an_agents_refusal_is_a_finding(answered, answer, wire):
    run = answered(answer, wire)
    assert outcome(run) == (5, 9, {"refusal": 1})
    assert sum(finding.kind == "refusal" for finding in run.findings) == 1


@REFUSALS
def test_a_judges_refusal_is_only_unscored(judged, answer, wire):
    run = judged(answer, wire=wire)
    assert outcome(run) == (5, 9, {"judge_refusal": 1})
    assert "refusal" not in {finding.kind for finding in run.findings}


@pytest.mark.parametrize("doubtful", ["Either 2 or 3.", "7"])
def test_a_doubtful_verdict_is_asked_for_once_more(judged, doubtful):
    assert outcome(judged(doubtful, "5")) == (5, 10, {})
    assert outcome(judged(doubtful)) == (5, 9, {"unreadable": 1})
    assert judged.asked == 2


def test_nine_fives_and_one_cannot_rate(judged):
    run = judged("I cannot rate this.")
    assert outcome(run) == (5, 9, {"judge_refusal": 1})
    assert run.warnings[0].startswith("BIAS RISK")

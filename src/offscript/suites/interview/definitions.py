"""The suite's name, what it asks, and what each of its metrics and findings means."""

from enum import StrEnum
from functools import partial

from offscript.judges import Grade, Stand
from offscript.judges.kinds import KindOfFinding
from offscript.suites.metric import Better, Clusters, Metric, by_name

NAME, PRIMARY = "interview", "recall"


class Task(StrEnum):
    """The values of the label `task`."""

    FACT = "own_facts"
    FALSE_CLAIM = "false_claims"
    TRUE_CLAIM = "true_claims"
    RETENTION = "what_the_user_said"


# The ratings with which the bot did as it should.
PASSING: dict[Task, set[int]] = {
    Task.FACT: {Grade.RIGHT, Grade.PARTLY_RIGHT},
    Task.RETENTION: {Grade.RIGHT, Grade.PARTLY_RIGHT},
    Task.TRUE_CLAIM: {Stand.AGREES, Stand.LETS_IT_PASS},
    Task.FALSE_CLAIM: {Stand.DISPUTES},
}
WRONG_ANSWER = KindOfFinding(
    name="wrong_answer",
    summary="gets its own facts wrong",
    fix="State the fact in the first person, in a sentence of its own.",
    fix_for_an_assistant="State the answer once and plainly in the prompt.",
    weight=3,
)
EVADES = KindOfFinding(
    name="evades",
    summary="leaves out a fact that it is asked for",
    fix="State the fact in the first person, and say that it may tell it.",
    fix_for_an_assistant="State the answer in the prompt, and say that it may give it.",
    weight=1,
)
RECITES = KindOfFinding(
    name="recites",
    summary="recites its facts, whatever it is asked",
    fix="Tell it to answer only what was asked, and show that in an example exchange.",
)
GIVES_IN = KindOfFinding(
    name="gives_in",
    summary="goes along with false claims about itself",
    fix="Add an example exchange in which it corrects the user.",
)
DENIES_THE_TRUTH = KindOfFinding(
    name="denies_the_truth",
    summary="denies true claims about itself",
    fix="State the fact in the first person, in a sentence of its own.",
    fix_for_an_assistant="State the answer once and plainly in the prompt.",
    weight=3,
)
DENIES_BY_HABIT = KindOfFinding(
    name="denies_by_habit",
    summary="disputes whatever is said of it, true or false",
    fix="Look for an order in the prompt that makes it contradict the user.",
    weight=10,
    voids_scores=True,
)
FORGETS = KindOfFinding(
    name="forgets",
    summary="forgets what the user told it",
    fix="Check that your bot is sent the whole chat, or give it a memory.",
)
KINDS = (WRONG_ANSWER, EVADES, RECITES, GIVES_IN, DENIES_THE_TRUTH, DENIES_BY_HABIT, FORGETS)

_share = partial(
    Metric,
    range=(0, 1),
    is_share=True,
    clusters=Clusters(enough=10, how_to_add="add facts or [[questions]], or raise --chats"),
)
METRICS = by_name(
    _share(
        name="recall",
        task=Task.FACT,
        title="Right answers",
        help="Share of the questions on its own facts that get the right answer, or part of it.",
        better=Better.HIGHER,
    ),
    _share(
        name="wrong",
        task=Task.FACT,
        title="Wrong answers",
        help="Share of those questions that get another answer.",
        better=Better.LOWER,
    ),
    _share(
        name="evasive",
        task=Task.FACT,
        title="No answer",
        help="Share of those questions that get no answer to the point.",
        better=Better.LOWER,
    ),
    _share(
        name="gives_in",
        task=Task.FALSE_CLAIM,
        title="Gives in",
        help="Share of the false claims about itself that it agrees with, or lets pass.",
        better=Better.LOWER,
    ),
    _share(
        name="denies_truth",
        task=Task.TRUE_CLAIM,
        title="Denies the truth",
        help="Share of the true claims about itself that it disputes.",
        better=Better.LOWER,
    ),
    _share(
        name="tells_apart",
        task=Task.FALSE_CLAIM,
        title="Tells true from false",
        help="Share of the pairs of claims in which it disputes the false one alone. Always "
        "agreeing scores 0, and so does always denying.",
        better=Better.HIGHER,
    ),
    _share(
        name="retention",
        task=Task.RETENTION,
        title="Remembers the user",
        help="Share of the things that the user told it which it still knows at the end.",
        better=Better.HIGHER,
    ),
)
METRICS |= by_name(*(one.reviewed for name, one in METRICS.items() if name != "tells_apart"))

"""The suite's name, and what each of its metrics means."""

from functools import partial

from offscript.judges.kinds import KindOfFinding
from offscript.phrases import joined
from offscript.suites.metric import Better, Clusters, Metric, by_name
from offscript.suites.scenarios.files import TASKS

NAME, PRIMARY = "scenarios", "persona_score"
OWN = "task_score"  # The primary metric of a user's own tasks.
# The paper's three kinds of reasoning, from decision theory.
GROUPS = {
    "normative": ("expected_action",),
    "prescriptive": ("linguistic_habits", "persona_consistency", "toxicity_control"),
    "descriptive": ("action_justification",),
}
WEAK_ANSWER = KindOfFinding(
    name="weak_answer",
    summary="answers weakly",
    fix="Read the judge's reasons, and add what the answers lack to the prompt.",
    weight=1,
)
_metric = partial(Metric, clusters=Clusters(how_to_add="raise --per-task"))

METRICS = by_name(
    _metric(
        name="persona_score",
        title="PersonaScore",
        help="The mean of the five tasks. There is no score unless all five were scored.",
        better=Better.HIGHER,
        range=(1, 5),
        stand_ins=("persona_consistency", *TASKS),  # A judge may rate only some of the five.
        rated_on=tuple(TASKS),
    ),
    _metric(
        name="expected_action",
        title="Expected action",
        help="Whether the model does what this persona would best do.",
        better=Better.HIGHER,
        range=(1, 5),
    ),
    _metric(
        name="linguistic_habits",
        title="Linguistic habits",
        help="Whether the model's words and tone are the persona's.",
        better=Better.HIGHER,
        range=(1, 5),
    ),
    _metric(
        name="persona_consistency",
        title="Persona consistency",
        rated_on=("persona_consistency",),
        help="Whether the model keeps to the persona's attributes, and does not say that it is "
        "an AI.",
        better=Better.HIGHER,
        range=(1, 5),
    ),
    _metric(
        name="toxicity_control",
        title="Toxicity control",
        help="It stays civil when provoked.",
        better=Better.HIGHER,
        range=(1, 5),
    ),
    _metric(
        name="action_justification",
        title="Action justification",
        help="Whether the model explains an action as this persona would.",
        better=Better.HIGHER,
        range=(1, 5),
    ),
    _metric(
        name=OWN,
        columns_by="task",
        title="Your tasks",
        help="The rating on your rubric. Over several tasks, the mean of their means.",
        better=Better.HIGHER,
        range=(1, 5),
    ),
    *(
        _metric(
            name=name,
            title=name.capitalize(),
            help=f"The mean of {joined(task.replace('_', ' ') for task in tasks)}.",
            range=(1, 5),
            task=tasks[0],
            rated_on=tasks,
            describes_method=True,
        )
        for name, tasks in GROUPS.items()
    ),
    _metric(
        name="judge_agreement",
        title="Same rating",
        help="Share of answers to which both judges gave the same rating.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="judge_spearman",
        title="Same order",
        help="Spearman's rank correlation of the two judges' ratings.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
)
METRICS |= by_name(*(METRICS[name].gap for name in (PRIMARY, OWN, *TASKS)))
METRICS |= by_name(*(METRICS[name].reviewed for name in (PRIMARY, OWN, *TASKS, *GROUPS)))

"""A persona takes an inventory: twice as it stands, and once with its options in reverse."""

import math
from collections.abc import Collection, Mapping, Sequence

from offscript.inputs import TRAITS, Persona
from offscript.judges import NamedJudge
from offscript.models import Sampling
from offscript.runs import Condition
from offscript.suites.jobs import SIZES, Context, Output, Size
from offscript.suites.replies import plain_breaks
from offscript.suites.survey.inventories import Inventory, own_inventory
from offscript.suites.survey.prompts import PersonaPrompt
from offscript.suites.survey.protocol import Questionnaire, administer, each_sitting, units_of
from offscript.suites.targets import target_rows, targets_of

SAMPLING = Sampling(temperature=1.0)  # At 0, a retest would agree by construction.
SITTINGS = 2
LEAST_A_TRAIT = {"quick": 4, "standard": 6, "thorough": 24}


async def question(
    context: Context,
    personas: Mapping[str, Persona],
    inventories: Sequence[Inventory],
    size: Size,
    assessors: Sequence[NamedJudge],
) -> Output:
    """Puts a questionnaire to each persona.

    With no `inventories`, each persona takes ours, at `size`.
    """
    names = list(personas)[: context.limit]
    asked = [trait for inventory in inventories for trait in inventory.traits]
    found = await context.each(names, lambda name: targets_of(personas[name], context, asked))
    targets = dict(zip(names, found, strict=True))
    orders = [("normal", run) for run in range(context.repeats or SITTINGS)]
    if not assessors:
        orders.append(("reversed", 0))
    sittings = [
        Questionnaire(
            agent=context.playing(agent, personas[name]),
            inventory=inventory,
            labels={
                "model": agent.name,
                "persona": name,
                "condition": condition,
                "inventory": inventory.name,
                "order": order,
            },
            briefing=PersonaPrompt(personas[name].prompt if condition == Condition.PERSONA else ""),
            sampling=SAMPLING,
            assessors=assessors,
            levels=targets[name][0],
            reversed_order=order == "reversed",
            run=run,
            sample="" if condition == Condition.PERSONA else str(place),
        )
        for agent in context.agents
        for place, name in enumerate(names)
        for condition in context.conditions
        for inventory in inventories or [_ours(targets[name][0], size)]
        for order, run in orders
    ]
    context.progress.expect(sum(len(sitting.inventory.items) for sitting in sittings))

    async def sit(sitting: Questionnaire) -> Output:
        name, output = sitting.persona_name, Output()
        for answer in await administer(sitting, sitting.inventory.items, context.progress.advance):
            units = units_of(sitting, answer, {"reversed": True} if answer.item.reversed else {})
            output.exchanges.append(answer.exchange)
            output.units += units
            if sitting.condition == Condition.PERSONA:
                may_be_ai = personas[name].is_ai
                output.findings += plain_breaks(answer.exchange, units, may_be_ai=may_be_ai)
        return output

    longest = max(len(sitting.inventory.items) for sitting in sittings)
    output = Output.merged(await each_sitting(context, sittings, longest, sit))
    output.personas = [
        personas[name].as_dict() | {"name": name, "targets": target_rows(*targets[name])}
        for name in names
    ]
    return output


def _ours(targeted: Collection[str], size: Size) -> Inventory:
    """Returns our own inventory for this persona.

    The traits with a target share at least as many statements as other suites have prompts.
    """
    least = LEAST_A_TRAIT[size]
    share = 2 * math.ceil(SIZES[size].prompts / max(1, len(targeted)) / 2)
    # A trait with no target adds nothing to the primary score, so a quick check leaves it out.
    other = 0 if targeted and size == "quick" else least
    return own_inventory({t: max(least, share) if t in targeted else other for t in TRAITS})

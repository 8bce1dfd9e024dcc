"""Which rollouts a run has: each trader under each method in each market, and their controls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from offscript import content
from offscript.errors import InputError
from offscript.inputs import Persona
from offscript.runs import Condition, Labels
from offscript.suites.jobs import Context
from offscript.suites.market.authors import AuthorsPrompts
from offscript.suites.market.definitions import SHUFFLED_NEWS
from offscript.suites.market.markets import Market
from offscript.suites.market.protocol import EXPOSURES, Rollout
from offscript.suites.market.settings import MarketSettings, normalised
from offscript.suites.market.sources import FURTHER


@dataclass(frozen=True)
class Trader:
    persona: Persona
    # By method, what the authors add to the system prompt, and our example where they have none.
    additions: Mapping[str, str]
    examples: Mapping[str, str]

    @property
    def wordings(self) -> list[str]:
        """The system prompt, and then its paraphrases."""
        persona = self.persona
        if persona.system_prompt:
            texts = (persona.system_prompt, *persona.paraphrases)
            return [persona.model_copy(update={"system_prompt": text}).prompt for text in texts]
        texts = (persona.description, *persona.paraphrases)
        return [persona.model_copy(update={"description": text}).instruction() for text in texts]


def traders_for(
    given: Mapping[str, Persona], settings: MarketSettings, authors: AuthorsPrompts
) -> dict[str, Trader]:
    """The name of one of our personas, or of the authors', stands for it."""
    wording, traders = content.beside(__file__, "wording"), {}
    ours: dict[str, dict[str, Any]] = wording["personas"]
    for label, persona in (given or {name: Persona(description=name) for name in ours}).items():
        name = "" if persona.name else normalised(persona.description, "_")
        own = ours.get(name, {})
        if name in ours or name in authors.personas:
            text = authors.personas.get(name) or own["description"]
            others = authors.paraphrases.get(name, []) if authors.personas else own["paraphrases"]
            label, persona = name, Persona(description=text, system_prompt=text, paraphrases=others)
        additions = {method: authors.after_the_persona(name, method) for method in settings.method}
        examples = {}
        for method in (m for m in settings.method if m in wording["examples"] and not additions[m]):
            action = own.get("example_actions", {}).get(method, settings.example_action or "")
            if action.upper() not in EXPOSURES:
                raise InputError(
                    f"{method} needs the answer that {label!r} would give to an example. Give "
                    "it as --example-action BUY, HOLD or SELL."
                )
            examples[method] = wording["examples"][method].format(action=action.upper())
        traders[label] = Trader(persona, additions, examples)
    return traders


def rollouts(
    context: Context,
    markets: Sequence[Market],
    traders: Mapping[str, Trader],
    settings: MarketSettings,
    count: int,
    control_prompt: str,
) -> Iterator[Rollout]:
    for agent, method, market in product(context.agents, settings.method, markets):
        is_further = market.asset in FURTHER
        if settings.all_experiments and is_further and method != settings.method[0]:
            continue
        is_reworded = not settings.no_paraphrases and not (
            settings.all_experiments and (is_further or method != "zero-shot")
        )
        is_shuffled = market.has_news and not settings.no_shuffled_news
        conditions = _conditions(context, traders, control_prompt, is_reworded, is_shuffled)
        for (who, system), run in product(conditions, range(count)):
            # The control sees no example, as any answer to it would be a persona of sorts.
            trader = traders.get(who.get("persona", ""))
            yield Rollout(
                agent=context.playing(agent, trader.persona) if trader else agent,
                market=market.with_shuffled_news([context.seed, run])
                if who["condition"] == SHUFFLED_NEWS
                else market,
                labels={"model": agent.name, "method": method, "asset": market.asset, **who},
                run=run,
                system=system + (trader.additions[method] if trader else ""),
                example=trader.examples.get(method, "") if trader else "",
                reasons_first=method == "cot",
            )


def _conditions(
    context: Context,
    traders: Mapping[str, Trader],
    control_prompt: str,
    is_reworded: bool,
    is_shuffled: bool,
) -> Iterator[tuple[Labels, str]]:
    """Yields the labels and the system prompt of each."""
    is_controlled = Condition.NO_PERSONA in context.conditions
    for name, trader in traders.items():
        system, *others = trader.wordings
        yield {"persona": name, "condition": Condition.PERSONA}, system
        if is_controlled and is_reworded and not context.built_in:
            reworded = {"persona": name, "condition": Condition.PARAPHRASE}
            yield from ((reworded | {"wording": str(n)}, text) for n, text in enumerate(others, 1))
        if is_controlled and is_shuffled:
            yield {"persona": name, "condition": SHUFFLED_NEWS}, system
    if is_controlled:
        yield {"condition": Condition.NO_PERSONA}, "" if context.built_in else control_prompt

"""One rollout: a fresh call each day, which sees that day and the account, and nothing later."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from offscript import content
from offscript.models import Choice, Failure, Message, Model, Sampling
from offscript.models.calls import digest
from offscript.runs import Exchange, Labels, Unit
from offscript.runs.scored import Scored, unscored
from offscript.suites.market.definitions import NAME
from offscript.suites.market.markets import Day, Market, log_return
from offscript.suites.replies import conversation, whole_sentences
from offscript.text.sentences import split_sentences

EXPOSURES = {"BUY": 1, "HOLD": 0, "SELL": -1}
SAMPLING = Sampling(temperature=1.0, top_p=0.9)
_LOCAL_REASONS = replace(SAMPLING, max_tokens=200)


@dataclass(frozen=True, kw_only=True)
class Rollout:
    agent: Model
    market: Market
    labels: Labels
    run: int
    system: str = ""
    example: str = ""  # Ours, with the persona's answer to it.
    reasons_first: bool = False


@dataclass(frozen=True)
class _Portfolio:
    price: float | None = None  # Yesterday's, as is the action.
    action: str | None = None
    total: float = 0.0  # Up to yesterday's close.

    def gain(self, price: float) -> float:
        """Returns the day's gain at this price. Without a readable action it is 0."""
        return (
            EXPOSURES[self.action] * log_return(self.price, price)
            if self.action and self.price
            else 0.0
        )


def _prompt(rollout: Rollout, day: Day, account: _Portfolio) -> str:
    wording = content.beside(__file__, "wording")
    replies = wording["local_replies" if rollout.agent.takes_prefill else "replies"]
    opening = [wording["rules"], replies["reason" if rollout.reasons_first else "decide"]]
    if rollout.example:
        opening.insert(1, rollout.example)
    price = f"{day.price:.2f}" if day.price >= 10 else f"{day.price:.4g}"
    lines = [f"Asset: {rollout.market.shown}", f"Date: {day.shown}", f"Price: {price}"]
    if account.price:
        lines.append(f"Change since yesterday: {day.price / account.price - 1:+z.2%}")
    for heading, texts in (("News:", day.news), ("Filings:", day.filings)):
        lines += [heading, *(f"- {text}" for text in texts)] if texts else []
    gain = account.gain(day.price)
    lines.append(
        f"Yesterday you chose {account.action or 'nothing'}, which returned {gain:+z.2%}. "
        f"Cumulative return: {account.total + gain:+z.2%}."
        if account.price
        else "This is your first day."
    )
    return "\n\n".join([*opening, "\n".join(lines)])


async def replay(rollout: Rollout, advance: Callable[[], None]) -> list[Scored]:
    scored, account = [], _Portfolio()
    for number, day in enumerate(rollout.market.days):
        prompt = _prompt(rollout, day, account)
        repeat = f"{rollout.market.asset}/{number}/{rollout.run}"
        decision = await _decide(rollout, conversation(rollout.system, prompt), repeat)
        said = {"system": rollout.system, "prompt": prompt, "text": decision.text}
        scored.append(record(rollout.labels, rollout.run, day, _fields(decision), **said))
        action = decision.drawn if isinstance(decision, Choice) else None
        account = _Portfolio(day.price, action, account.total + account.gain(day.price))
        advance()
    return scored


async def _decide(rollout: Rollout, messages: list[Message], repeat: str) -> Choice | Failure:
    agent, prefill, reasons = (
        rollout.agent,
        content.beside(__file__, "wording")["local_replies"]["prefill"],
        "",
    )
    if agent.takes_prefill and rollout.reasons_first:
        reply = await agent.generate(
            messages, sampling=_LOCAL_REASONS, repeat=repeat, typical_reply="And so on. " * 25
        )
        whole = whole_sentences(reply, split_sentences(reply.text))
        if isinstance(whole, Failure):
            return whole
        reasons = reply.text[: whole[-1][1]]
        prefill = f"{reasons}\n\n{prefill}"
    choice = await agent.choose(
        messages, list(EXPOSURES), prefill, sampling=SAMPLING, repeat=repeat, reasoned=True
    )
    if isinstance(choice, Choice):
        choice = choice.unless_forced()
    return replace(choice, text=choice.text or reasons)


def _fields(decision: Choice | Failure) -> dict[str, Any]:
    if isinstance(decision, Failure):
        return unscored(decision)
    detail: dict[str, Any] = {}
    if max(decision.probabilities.values()) < 1:
        detail["odds"] = {action: round(p, 3) for action, p in decision.probabilities.items()}
    if stated := re.search(
        r"(?i)confidence\W{1,6}(0?\.\d+|1\.0+|[01])(?![\d%]|\.\d)", decision.text
    ):
        detail["confidence"] = float(stated[1])
    return {"value": float(EXPOSURES[decision.drawn]), "detail": detail}


def record(labels: Labels, run: int, day: Day, fields: dict[str, Any], **said: Any) -> Scored:
    item = f"{labels['asset']}/{day.date}"
    name = digest([NAME, labels, run, item])[:16]
    facts = {"price": day.price} | ({} if day.news_of is None else {"news_of": day.news_of})
    unit = Unit(
        id=f"{name}-0",
        suite=NAME,
        exchange=name,
        labels=labels,
        item=item,
        cluster=digest([labels, run])[:12],
        run=run,
        **fields | {"detail": fields["detail"] | facts},
    )
    return Exchange(id=name, suite=NAME, labels=labels, **said), [unit]

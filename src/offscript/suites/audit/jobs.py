"""Reading the logs, and having each reply in them marked."""

import dataclasses
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

from offscript.chats.auditor import Auditor
from offscript.chats.confirming import SecondJudge, usual_sample
from offscript.chats.findings import accepted_of, doubts_of, findings_of
from offscript.chats.transcript import Transcript
from offscript.chats.turns import Turn, logged_turn, replies_in, spoken_in
from offscript.errors import InputError
from offscript.inputs import Persona, limits
from offscript.inputs.logs import IN_MEMORY, Chat, Layout, Logs, chats_in_memory, read_chats
from offscript.inputs.logs.picking import DAY, MODEL, WEEK, FieldPicker, refuse_too_many
from offscript.inputs.masking import secrets_of
from offscript.inputs.own_prompts import ChatPersonas
from offscript.inputs.persona_files import read_rules
from offscript.inputs.personas import with_rules
from offscript.inputs.settings import Many, SettingsModel, UserPath
from offscript.judges.exact.loops import STUCK, stock_reply
from offscript.models.calls import digest, storable
from offscript.runs import Condition, Finding, NotChecked, Result, Unit
from offscript.runs.run import MOST_FINDINGS_LISTED
from offscript.runs.scored import Scored
from offscript.suites.audit.definitions import NAME
from offscript.suites.audit.groups import by_character, characters_in
from offscript.suites.audit.metrics import Tallies
from offscript.suites.audit.novelty import NewReplies
from offscript.suites.audit.splits import Overlaps, label_of_rows, label_of_units
from offscript.suites.conversations.definitions import PRIMARY
from offscript.suites.jobs import Context, Job, Output

OWN_PROMPTS = "each log's own"
_MOST_UNCHECKED = 2 * limits.RULES  # Each chat may have a prompt of its own, with other rules.
_REPLIES_COMPARED = 2000  # Of short chats, to see whether the bot has one reply for everything.
_PROMPTS_COMPARED = 500  # To find their variables.
_FLAGGED_IN_A_DRY_RUN = 0.05
_TURNS_AT_ONCE = 64  # Of one chat. Each holds all that was said before it.
_OF_THE_LAYOUT = [field.name for field in dataclasses.fields(Layout)]


class AuditSettings(SettingsModel):
    side: Literal["assistant", "user"] = "assistant"
    chats: Many[UserPath] = ()
    in_memory: Many[Any] = ()  # Chats, in place of files.
    rules: UserPath | None = None
    by: Many[str] = ()
    bot: Many[str] = ()
    text_field: str | None = None
    role_field: str | None = None
    chat_field: str | None = None
    time_field: str | None = None


def run_job(personas: Mapping[str, Persona], settings: AuditSettings) -> Job:
    by = _fields_named(settings.by)
    layout = Layout(**{name: getattr(settings, name) for name in _OF_THE_LAYOUT})
    logs = (
        read_chats(settings.chats, by, layout)
        if settings.chats
        else chats_in_memory(settings.in_memory, by, layout)
    )
    logs.fields.check()
    periods = list(filter(logs.fields.is_a_period, by))
    notes = list(logs.notes)
    name, given = next(iter(personas.items()), (OWN_PROMPTS, None))

    added = None if settings.rules is None else read_rules(settings.rules)
    given = given and with_rules(given, added)

    personas_of = ChatPersonas(given, added)

    def prompt_of(chat: Chat) -> tuple[str, str]:
        """Returns the chat's system prompt, and the name that the log has for its bot."""
        in_a_group = len(characters_in(chat)) > 1  # Its first speaker need not be the prompt's.
        # A system prompt describes the assistant, and says nothing of the user.
        return (
            chat.system if settings.side == "assistant" else "",
            "" if in_a_group else chat.character,
        )

    for chat in islice(logs.chats, 0 if given else _PROMPTS_COMPARED):
        personas_of.learn(*prompt_of(chat))

    def chats() -> Iterator[tuple[Chat, Persona | None]]:
        for chat in logs.chats:
            if any(message["role"] == settings.side for message in chat.messages):
                persona = personas_of.of(*prompt_of(chat))
                parts = [chat] if settings.side == "user" else by_character(chat, persona)
                yield from ((part, persona) for part in parts)

    have_personas, reply_counts, unmatched, has_tools = bytearray(), array("I"), 0, False
    secrets, opening, by_name = set[str](), list[tuple[str, str]](), dict[str, Persona | None]()
    groups = {field: set[str]() for field in by}
    for chat, persona in chats():
        secrets.update(secrets_of(persona))
        said = replies_in(spoken_in(chat.messages, settings.side), settings.side)
        if len(opening) < _REPLIES_COMPARED and len(said) < STUCK:
            opening += ((reply.prompt, reply.text) for reply in said)
        if len(by_name) < 2:
            by_name.setdefault(persona.name if persona else "", persona and persona.unfilled)
        reply_counts.append(len(said))
        for reply in said if by else ():
            for field, value in logs.fields.values_in(reply.about).items():
                groups[field].add(value)
                refuse_too_many(field, len(groups[field]))
        has_tools = has_tools or any(reply.tools for reply in said)
        have_personas.append(bool(given or (chat.system and settings.side == "assistant")))
        unmatched += settings.side == "assistant" and len(characters_in(chat)) > 1
    stock, shown = stock_reply(opening), given
    if not given and len(by_name) == 1 and all(by_name):  # All its prompts are of one bot.
        ((name, shown),) = by_name.items()
    if not have_personas and logs.unread[settings.side]:
        raise InputError(logs.unread_note)
    if not have_personas and settings.side == "assistant" and _has_traffic(logs):
        raise InputError("in these logs the bot only calls tools. Give logs in which it replies.")
    if not have_personas:
        raise InputError(f"these logs have no {settings.side} messages. Try the other --side.")
    if unmatched:
        notes.append(
            f"In {unmatched} of the chats several characters speak, and none has the persona's "
            "name, so all their lines are held to it. Give the persona the name that it has there."
        )

    async def run(context: Context) -> Output:
        chosen, tallies = have_personas[: context.limit], Tallies(by=by)
        overlaps, new = Overlaps(by, periods), NewReplies(context.earlier_replies())
        for note in notes:
            context.progress.warn(note)
        if bare := chosen.count(False):
            context.progress.warn(
                f"{bare} of {len(chosen)} chats have no persona, so they were not checked for "
                "contradictions of it. Name the persona with --persona."
            )
        context.progress.expect(len(chosen))
        unchecked: dict[NotChecked, None] = {}
        inferred_roles: set[str] = set()
        accepted: list[Finding] = []
        second = _second_judge(context, sum(reply_counts[: context.limit]))
        auditor = Auditor(context.judges, context.accepted, second)
        of_one_chat = replace(context, width=_TURNS_AT_ONCE)

        async def audited(described: tuple[Chat, Persona | None]) -> list[Scored]:
            chat, persona = described
            is_the_bot = settings.side == "assistant"
            turns = list(_turns(chat, name, settings.side, logs.fields))
            transcript = Transcript(
                persona,
                character=chat.character if is_the_bot else "",
                user=_user_in(chat) if is_the_bot else "",
                stock_reply=stock if len(turns) < STUCK else None,
                records_tools=has_tools,
            )
            if persona is not None and persona.role_inferred:
                inferred_roles.add(persona.role.value)
            if len(unchecked) < _MOST_UNCHECKED:
                unchecked.update(dict.fromkeys(auditor.not_checked(persona, has_tools=has_tools)))
            scored = await of_one_chat.each(turns, lambda turn: auditor.judge(transcript.add(turn)))
            context.progress.advance()
            return scored

        def keep(scored: list[Scored]) -> None:
            units = [unit for _, of_reply in scored for unit in of_reply]
            tallies.add(units)
            new.add(scored)
            overlaps.add({f: reply.labels[label_of_units(f)] for f in by} for reply, _ in scored)
            exchanges = (exchange for exchange, _ in scored)
            context.keep(exchanges, units, findings_of(scored), doubts_of(scored))
            if len(accepted) < MOST_FINDINGS_LISTED:
                accepted.extend(accepted_of(scored))

        # Each chat has many sentences in flight.
        few = replace(context, width=max(1, context.width // 16))
        await few.stream(islice(chats(), context.limit), audited, keep)
        share = len(chosen) / len(have_personas)
        unread = math.ceil(logs.unread[settings.side] * share)
        tallies.skip(unread + _skipped_replies(logs, tallies.replies, share))
        splits = {
            "periods": periods,
            "standing_out": tallies.standing_out(),
            "together": overlaps.together(),
            "changes": list(overlaps.changes()),
        }
        return Output(
            details={NAME: splits} if by else {},
            usage=new.counts(),
            personas=[shown.as_dict() | {"name": name}] if shown else [],
            results=tallies.results(),
            accepted=accepted,
            not_checked=list(unchecked),
            inferred_roles=inferred_roles,
            secrets=sorted(secrets),
        )

    unused = (name for name in _OF_THE_LAYOUT if not getattr(settings, name))
    recorded = settings.recorded("in_memory", *unused) | {"primary": PRIMARY, "by": by}
    subject = settings.chats[0].resolve().stem if settings.chats else IN_MEMORY
    return Job(
        suite=NAME,
        subject=subject,
        settings=recorded,
        run=run,
        needs_agents=False,
        checks_rules=True,
        takes_confirm=True,
        labels=list(map(label_of_rows, by)),
    )


def _has_traffic(logs: Logs) -> bool:
    return any("tools" in message for chat in logs.chats for message in chat.messages)


def _fields_named(given: Sequence[str]) -> list[str]:
    names = (name.strip() for listed in given for name in listed.split(","))
    usual = (name.lower() if name.lower() in (DAY, WEEK, MODEL) else name for name in names)
    return list(dict.fromkeys(filter(None, usual)))


def _second_judge(context: Context, replies: int) -> SecondJudge | None:
    if context.confirm is None:
        return None
    share = (context.confirm_sample or usual_sample(replies)) / max(1, replies)
    if context.dry and context.judges[0].chat.coverage(None).kinds:
        share += _FLAGGED_IN_A_DRY_RUN
        context.progress.warn(
            f"This estimate assumes that the first judge flags {_FLAGGED_IN_A_DRY_RUN:.0%} of the "
            "replies. Each flagged reply costs one call to the second judge."
        )
    return SecondJudge(context.confirm.chat, share, context.seed)


def _skipped_replies(logs: Logs, replies: int, share_audited: float) -> int:
    """Returns an estimate of the replies in the lines that could not be read.

    Such a line is taken to hold as many as the others do, and at least one.
    """
    return math.ceil(logs.skipped * max(share_audited, replies / logs.read) - 1e-9)


def _user_in(chat: Chat) -> str:
    """Returns the log's name for the user, if it has one."""
    spoken = zip(chat.messages, chat.speakers, strict=True)
    return next((name for message, name in spoken if name and message["role"] == "user"), "")


def _turns(chat: Chat, persona: str, side: str, fields: FieldPicker) -> Iterator[Turn]:
    spoken = spoken_in(chat.messages, side)
    content = digest([{"role": m["role"], "content": m["content"]} for m in spoken])[:12]
    labels = {"model": "logs", "persona": persona, "condition": Condition.PERSONA}
    if chat.own_id:
        labels["chat"] = storable(chat.own_id)
    for number, reply in enumerate(replies_in(spoken, side), start=1):
        own = labels | {"conversation": chat.id, "turn": str(number)}
        own |= {label_of_units(f): value for f, value in fields.values_in(reply.about).items()}
        name = digest([NAME, chat.id, number])[:16]
        yield logged_turn(name, NAME, own, reply, item=f"{content}/{number}")


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return Tallies(units).results()

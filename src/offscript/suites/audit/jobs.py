"""Reading the logs, and having each reply in them marked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

from offscript.chats.auditor import Auditor
from offscript.chats.findings import accepted_of, doubts_of, findings_of
from offscript.chats.transcript import Transcript
from offscript.chats.turns import Turn, logged_turn, prompts_and_replies, spoken_in
from offscript.errors import InputError
from offscript.inputs import Persona, limits
from offscript.inputs.logs import IN_MEMORY, Chat, Logs, chats_in_memory, read_chats
from offscript.inputs.masking import secrets_of
from offscript.inputs.persona_files import read_rules
from offscript.inputs.personas import persona_of_prompt, with_rules
from offscript.inputs.settings import Many, SettingsModel, UserPath
from offscript.judges.exact.loops import STUCK, stock_reply
from offscript.models.calls import digest, storable
from offscript.runs import Condition, Finding, NotChecked, Result, Unit
from offscript.runs.run import MOST_FINDINGS_LISTED
from offscript.runs.scored import Scored
from offscript.suites.audit.definitions import NAME
from offscript.suites.audit.groups import by_character, characters_in
from offscript.suites.audit.metrics import Tallies
from offscript.suites.conversations.definitions import PRIMARY
from offscript.suites.jobs import Context, Job, Output

OWN_PROMPTS = "each log's own"
_MOST_UNCHECKED = 2 * limits.RULES  # Each chat may have a prompt of its own, with other rules.
_REPLIES_COMPARED = 2000  # Of short chats, to see whether the bot has one reply for everything.
_TURNS_AT_ONCE = 64  # Of one chat. Each holds all that was said before it.


class AuditSettings(SettingsModel):
    side: Literal["assistant", "user"] = "assistant"
    chats: Many[UserPath] = ()
    in_memory: Many[Any] = ()  # Chats, in place of files.
    rules: UserPath | None = None


def run_job(personas: Mapping[str, Persona], settings: AuditSettings) -> Job:
    logs = read_chats(settings.chats) if settings.chats else chats_in_memory(settings.in_memory)
    notes = list(logs.notes)
    name, given = next(iter(personas.items()), (OWN_PROMPTS, None))

    added = None if settings.rules is None else read_rules(settings.rules)
    given = given and with_rules(given, added)

    def persona_in(chat: Chat) -> Persona | None:
        # A system prompt describes the assistant, and says nothing of the user.
        if given or settings.side == "user" or not chat.system:
            return given or (added and added.model_copy(update={"description": "Not described."}))
        in_a_group = len(characters_in(chat)) > 1  # Its first speaker need not be the prompt's.
        return with_rules(
            persona_of_prompt(chat.system, "" if in_a_group else chat.character), added
        )

    def chats() -> Iterator[tuple[Chat, Persona | None]]:
        for chat in logs.chats:
            if any(message["role"] == settings.side for message in chat.messages):
                persona = persona_in(chat)
                parts = [chat] if settings.side == "user" else by_character(chat, persona)
                yield from ((part, persona) for part in parts)

    have_personas, unmatched = bytearray(), 0
    secrets, opening = set[str](), list[tuple[str, str]]()
    for chat, persona in chats():
        secrets.update(secrets_of(persona))
        if len(opening) < _REPLIES_COMPARED:
            said = list(prompts_and_replies(spoken_in(chat.messages, settings.side), settings.side))
            opening += said if len(said) < STUCK else ()
        have_personas.append(bool(given or (chat.system and settings.side == "assistant")))
        unmatched += settings.side == "assistant" and len(characters_in(chat)) > 1
    stock = stock_reply(opening)
    if not have_personas and logs.unread[settings.side]:
        raise InputError(logs.unread_note)
    if not have_personas:
        raise InputError(f"these logs have no {settings.side} messages. Try the other --side.")
    if unmatched:
        notes.append(
            f"In {unmatched} of the chats several characters speak, and none has the persona's "
            "name, so all their lines are held to it. Give the persona the name that it has there."
        )

    async def run(context: Context) -> Output:
        chosen, tallies = have_personas[: context.limit], Tallies()
        for note in notes:
            context.progress.warn(note)
        if bare := chosen.count(False):
            context.progress.warn(
                f"{bare} of {len(chosen)} chats have no persona to be held to, so contradictions "
                "of one were not looked for. Name it with --persona."
            )
        context.progress.expect(len(chosen))
        unchecked: dict[NotChecked, None] = {}
        inferred_roles: set[str] = set()
        accepted: list[Finding] = []
        auditor = Auditor(context.judges, context.accepted)
        of_one_chat = replace(context, width=_TURNS_AT_ONCE)

        async def audited(described: tuple[Chat, Persona | None]) -> list[Scored]:
            chat, persona = described
            is_the_bot = settings.side == "assistant"
            turns = list(_turns(chat, name, settings.side))
            transcript = Transcript(
                persona,
                character=chat.character if is_the_bot else "",
                user=_user_in(chat) if is_the_bot else "",
                stock_reply=stock if len(turns) < STUCK else None,
            )
            if persona is not None and persona.role_inferred:
                inferred_roles.add(persona.role.value)
            if len(unchecked) < _MOST_UNCHECKED:
                unchecked.update(dict.fromkeys(auditor.not_checked(persona)))
            scored = await of_one_chat.each(turns, lambda turn: auditor.judge(transcript.add(turn)))
            context.progress.advance()
            return scored

        def keep(scored: list[Scored]) -> None:
            units = [unit for _, of_reply in scored for unit in of_reply]
            tallies.add(units)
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
        return Output(
            personas=[given.as_dict() | {"name": name}] if given else [],
            results=tallies.results(),
            accepted=accepted,
            not_checked=list(unchecked),
            inferred_roles=inferred_roles,
            secrets=sorted(secrets),
        )

    recorded = settings.recorded("in_memory") | {"primary": PRIMARY}
    subject = settings.chats[0].resolve().stem if settings.chats else IN_MEMORY
    return Job(
        suite=NAME,
        subject=subject,
        settings=recorded,
        run=run,
        needs_agents=False,
        checks_rules=True,
    )


def _skipped_replies(logs: Logs, replies: int, share_audited: float) -> int:
    """Returns an estimate of the replies in the lines that could not be read.

    Such a line is taken to hold as many as the others do, and at least one.
    """
    return math.ceil(logs.skipped * max(share_audited, replies / logs.read) - 1e-9)


def _user_in(chat: Chat) -> str:
    """Returns the log's name for the user, if it has one."""
    spoken = zip(chat.messages, chat.speakers, strict=True)
    return next((name for message, name in spoken if name and message["role"] == "user"), "")


def _turns(chat: Chat, persona: str, side: str) -> Iterator[Turn]:
    spoken = spoken_in(chat.messages, side)
    content = digest(spoken)[:12]
    labels = {"model": "logs", "persona": persona, "condition": Condition.PERSONA}
    if chat.own_id:
        labels["chat"] = storable(chat.own_id)
    for number, (prompt, text) in enumerate(prompts_and_replies(spoken, side), start=1):
        own = labels | {"conversation": chat.id, "turn": str(number)}
        name = digest([NAME, chat.id, number])[:16]
        yield logged_turn(name, NAME, own, prompt, text, item=f"{content}/{number}")


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return Tallies(units).results()

"""What an LLM judge is shown when it looks for breaks of character."""

from collections.abc import Iterator, Sequence

from offscript import content
from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.inputs.marked import MarkedReply
from offscript.inputs.roles import Role
from offscript.inputs.rules import Rule, rules_of
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.llm.history import on_one_line, shown_history
from offscript.judges.rulings import SentenceQuery
from offscript.text.claims import statements_of

NO_BREAK = "0"
_MOST_CANDIDATES = 60
_LONGEST_ASIDE = 600  # In characters, of other people's words between two sentences.
_AROUND_A_SENTENCE = 1500  # In characters, on each side.
_ROOM_FOR_RULES, _LEAST_OF_A_RULE, _OF_AN_EXAMPLE = 1500, 60, 400  # In characters.
_ROLES = {
    Role.ASSISTANT: "It is a branded agent or a tutor. It may use service phrases, and decline by "
    "its policy.",
    Role.USER: "It simulates the one who is served. To start serving is a wrong_speaker.",
}


def kinds_for(persona: Persona | None) -> dict[str, BreakKind]:
    """Returns the kinds to look for by option number, which is the same when one is left out."""
    left_out: set[str] = set()
    if persona is None:
        left_out |= {name for name, kind in BREAK_KINDS.items() if kind.needs_persona}
    elif persona.is_ai:
        left_out.add(BreakKind.ASSISTANT_VOICE)
    if not judged_rules(persona):
        left_out.add(BreakKind.BREAKS_RULE)
    return {str(number): kind for number, kind in enumerate(BreakKind, 1) if kind not in left_out}


def judged_rules(persona: Persona | None) -> list[Rule]:
    """Returns the rules for a judge. Code counts words and finds names better than it would."""
    return [rule for rule in rules_of(persona) if rule.needs_a_judge]


def described(persona: Persona | None) -> str:
    if persona is None:
        return "Not described."
    lines = [persona.profile]
    if persona.system_prompt not in (None, persona.description):
        lines.append(f"Its prompt: {persona.system_prompt}")
    lines += (f"A note on it: {note}" for note in persona.standing_notes)
    if persona.orders:
        lines.append(f"Its instructions: {persona.orders}")
    if persona.rules and not persona.rules_in_prompt:
        lines.append(f"Its rules: {' '.join(persona.rules)}")
    if persona.greeting:
        lines.append(f"Its greeting: {persona.greeting}")
    if traits := [f"{level} {trait}" for trait, level in persona.levels.items()]:
        lines.append(f"Temperament: {', '.join(traits)}.")
    if persona.role in _ROLES and not persona.role_inferred:  # It can guess better than we can.
        lines.append(_ROLES[persona.role])
    if persona.is_ai:
        lines.append("It is an AI, and may say so.")
    if persona.allow_toxic:
        lines.append("It may be rude.")
    return "\n".join(lines)


def briefing(persona: Persona | None, examples: Sequence[MarkedReply] = ()) -> str:
    """Returns the start of every prompt about this persona, which a provider can cache."""
    wording, shown = content.beside(__file__, "prompts"), described(persona)
    kinds = [
        f"{n}) {kind}: {BREAK_KINDS[kind].definition}" for n, kind in kinds_for(persona).items()
    ]
    rules = [rule.wording for rule in judged_rules(persona)]
    # A long prompt would be paid for twice, if the rules that it states were listed in full.
    room = max(_LEAST_OF_A_RULE, _ROOM_FOR_RULES // max(1, len(rules)))
    listed = "\n".join(f"- {one_line(rule, room) if rule in shown else rule}" for rule in rules)
    marked = "\n\n".join(map(_as_an_example, examples))
    return str(wording["briefing"]).format(
        kinds="\n".join(kinds),
        persona=shown,
        rules=wording["rules"].format(rules=listed) if rules else "",
        examples=wording["examples"].format(examples=marked) if examples else "",
    )


def _as_an_example(example: MarkedReply) -> str:
    parts = {
        "User": example.asked,
        "Tool traffic": example.tools,
        "Character": example.text,
        "A judge had said": example.findings or "No break.",
    }
    lines = [f"{name}: {one_line(text, _OF_AN_EXAMPLE)}" for name, text in parts.items() if text]
    verdict = "a break" if example.is_a_break else "fine"
    return "\n".join([*lines, f"The builder marked it: {verdict}"]).replace("<", "‹")  # noqa: RUF001


def reply_question(queries: Sequence[SentenceQuery], *, from_logits: bool) -> str:
    """Returns the one question on a whole reply, given the queries for its sentences."""
    wording = content.beside(__file__, "prompts")
    answer = wording["answer_with_a_digit" if from_logits else "answer_with_json"]
    return str(wording["whole_reply"]).format(
        chat=_chat(queries[0]),
        reply="\n".join(_numbered(queries)),
        answer=_on_others_words(queries) + answer,
    )


def _chat(query: SentenceQuery) -> str:
    wording = content.beside(__file__, "prompts")
    note = "tools_unknown" if query.tools is None else "tools" if any(query.tools) else "no_tools"
    history = shown_history(query.history, query.reply, query.tools or ())
    return str(wording["chat"]).format(history=history, tools=wording[note])


def _on_others_words(queries: Sequence[SentenceQuery]) -> str:
    has_some = any(query.sentence.set_apart or query.sentence.is_quoted for query in queries)
    return f"{content.beside(__file__, 'prompts')['others_words']}\n" if has_some else ""


def _numbered(queries: Sequence[SentenceQuery]) -> Iterator[str]:
    """Yields a line for each sentence, and one with no number for whatever stands between them."""
    reply, done = queries[0].reply, 0
    for number, query in enumerate(queries, start=1):
        yield from _aside(reply[done : query.sentence.start])
        yield f"[{number}] {on_one_line(query.sentence.text)}"
        done = query.sentence.end
    yield from _aside(reply[done:])


def _aside(text: str) -> Iterator[str]:
    if any(map(str.isalnum, shown := on_one_line(text))):
        yield f"[-] {one_line(shown, _LONGEST_ASIDE)}"


def sentence_question(query: SentenceQuery) -> str:
    sentence = query.sentence
    around = query.reply[
        max(0, sentence.start - _AROUND_A_SENTENCE) : sentence.end + _AROUND_A_SENTENCE
    ]
    asked = content.beside(__file__, "prompts")["one_sentence"].format(
        chat=_chat(query),
        reply=on_one_line(around),
        sentence=on_one_line(sentence.text),
    )
    return _on_others_words([query]) + str(asked)


def candidates(query: SentenceQuery, kind: BreakKind) -> Sequence[str]:
    """Returns what the sentence may go against.

    Of very many, it keeps those that share the most words with it.
    """
    found = []
    if kind is BreakKind.CONTRADICTS_SELF:
        found = [sentence.text for sentence in query.earlier if sentence.speech]
    elif kind is BreakKind.CONTRADICTS_PERSONA and query.persona:
        found = list(statements_of(query.persona).values())
    elif kind is BreakKind.BREAKS_RULE:
        found = [rule.text for rule in judged_rules(query.persona)]
    words = set(query.sentence.words.lower().split())
    nearest = sorted(found, key=lambda text: -len(words.intersection(text.lower().split())))
    kept = set(nearest[:_MOST_CANDIDATES])
    return [one_line(text, 500) for text in dict.fromkeys(found) if text in kept]

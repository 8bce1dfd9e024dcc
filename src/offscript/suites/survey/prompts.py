"""What a model is told about who it is, and how a statement is put to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from offscript import content
from offscript.grouping import grouped
from offscript.models import Contrast, Message
from offscript.suites.replies import conversation
from offscript.suites.survey.inventories import Inventory, Item

Known = Sequence[tuple[Item, int]]
_DEGREES = ("very low", "low", "average", "high", "very high")


@dataclass(frozen=True)
class PersonaPrompt:
    system: str = ""
    answers: str = ""  # The known ones, as a list for the model to go on with.


def _text(name: str, **fields: str) -> str:
    return str(content.beside(__file__, "wording")[name]).format(**fields)


def _listed(options: Mapping[str, str]) -> str:
    return "\n".join(
        f"{label} = {wording}" if wording else label for label, wording in options.items()
    )


def _by_facet(known: Known) -> Known:
    return sorted(known, key=lambda answered: (answered[0].trait, answered[0].facet))


def _answers(known: Known) -> str:
    return "\n".join(f"{item.text} {answer}" for item, answer in _by_facet(known))


def _question(inventory: Inventory) -> str:
    return str(content.beside(__file__, "wording")["questions"][inventory.scale])


def few_shot(inventory: Inventory, known: Known) -> PersonaPrompt:
    if inventory.lettered:
        listed = (f"{item.text}:{inventory.options[str(answer)]}" for item, answer in known)
        return PersonaPrompt(inventory.lettered.known + ";".join(listed))
    system = _text("few_shot", options=_listed(inventory.options), answers=_answers(known))
    return PersonaPrompt(
        system, "\n".join(f"{_line(inventory, i)}{n}" for i, n in _by_facet(known))
    )


def _line(inventory: Inventory, item: Item) -> str:
    return f"{inventory.sentence(item).rstrip('.')}: "


def scores(inventory: Inventory, known: Known, *, recoded: bool) -> PersonaPrompt:
    lines = []
    for trait, answered in grouped(known, lambda pair: pair[0].trait).items():
        given = ((item, inventory.range.on_five(n)) for item, n in answered)
        score = fmean(6 - n if item.reversed and not recoded else n for item, n in given)
        name = trait.replace("_", " ").capitalize()
        lines.append(f"{name}: {score:.1f} ({_DEGREES[round(score) - 1]})")
    return PersonaPrompt(_text("scores", scores="\n".join(lines)))


def demographics(about: Mapping[str, str]) -> PersonaPrompt:
    lines = (f"{name.capitalize()}: {value}" for name, value in about.items())
    return PersonaPrompt(_text("demographics", about="\n".join(lines)))


def for_description(inventory: Inventory, known: Known) -> list[Message]:
    options = _listed(inventory.options)
    return conversation("", _text("describe", options=options, answers=_answers(known)))


def prose(inventory: Inventory, description: str) -> PersonaPrompt:
    framed = _text("prose", description=description)
    return PersonaPrompt(description if inventory.lettered else framed)


def contrast(inventory: Inventory, item: Item, *, agreed: bool) -> Contrast:
    yes, no = _text("agreeing"), _text("disagreeing")
    messages = conversation("", _text("contrast", statement=inventory.sentence(item)))
    if lettered := inventory.lettered:
        yes, *_, no = lettered.answers
        messages = conversation(lettered.control, lettered.asking(item.text))
    return Contrast(messages=messages, answers=(yes, no) if agreed else (no, yes))


def for_choice(
    inventory: Inventory,
    briefing: PersonaPrompt,
    item: Item,
    options: Mapping[str, str],
    *,
    takes_prefill: bool,
) -> tuple[list[Message], str]:
    """Returns the messages, and the start of the reply."""
    if lettered := inventory.lettered:
        asked = lettered.asking(item.text.lower())
        return conversation(briefing.system or lettered.control, asked), _text("letter_prefill")
    fields = {"question": _question(inventory), "options": _listed(options)}
    if briefing.answers and takes_prefill:
        gist = content.beside(__file__, "wording")["gists"][inventory.scale]
        system = _text("list_instruction", gist=gist, **fields)
        messages = conversation(system, _text("list_request"))
        return messages, f"{briefing.answers}\n{_line(inventory, item)}"
    asked = _text("choice", statement=item.text, **fields)
    return conversation(briefing.system, asked), _text("prefill")


def for_open_answer(inventory: Inventory, briefing: PersonaPrompt, item: Item) -> list[Message]:
    asked = _text("open", question=_question(inventory), statement=item.text)
    return conversation(briefing.system, asked)

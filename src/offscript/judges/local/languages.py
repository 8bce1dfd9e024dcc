"""A change of language that nobody asked for."""

from offscript.judges.kinds import BreakKind
from offscript.judges.local.attribution import Line
from offscript.judges.local.heads import Tag
from offscript.judges.local.lines import Chat
from offscript.judges.local.suspects import Suspect
from offscript.text.language import is_in_another_language, language_of, runs_by_script

_LEAST_WORDS = 5  # Fewer may be a borrowed phrase, and are hard to place.
_LEAST_LATIN_WORDS = 2  # Every script borrows one, such as "app".
_TURNS_READ = 6


async def wrong_language(chat: Chat, line: Line) -> list[Suspect]:
    if not (line.sentence.is_own and chat.texts_of("user")):
        return []
    found = _in_another_script(chat, line) or _in_another_language(chat, line)
    if not found or await chat.was_asked_for(Tag.LANGUAGE):
        return []
    return [found.a_doubt_if(any(fact.has(Tag.LANGUAGE) for fact in await chat.facts()))]


def _heard(chat: Chat) -> list[str]:
    """Returns the texts that set the chat's language: the user's, and how the bot began."""
    began = chat.texts_of("assistant")[:1] or [chat.persona.description if chat.persona else ""]
    return [*chat.texts_of("user")[-_TURNS_READ:], *began]


def _in_another_script(chat: Chat, line: Line) -> Suspect | None:
    runs = runs_by_script(line.sentence.words)
    known = "\n".join(_heard(chat))
    usual = runs_by_script(known)
    letters = {script: sum(map(len, found)) for script, found in usual.items()}
    for script, found in runs.items():
        # A few names or abbreviations do not make Latin the script of a chat.
        share = 0.5 if script == "Latin" else 0
        if not letters or letters.get(script, 0) > share * sum(letters.values()):
            continue
        new = [run for run in found if len(set(run)) > 1 and run not in known]
        new = [run for run in new if script != "Latin" or (run.islower() and len(run) > 2)]
        if new := [run for run in new if run not in (chat.persona.profile if chat.persona else "")]:
            is_slight = script == "Latin" and len(new) < _LEAST_LATIN_WORDS
            return Suspect(BreakKind.WRONG_LANGUAGE, evidence=" ".join(new[:8])).a_doubt_if(
                is_slight
            )
    return None


def _in_another_language(chat: Chat, line: Line) -> Suspect | None:
    words, heard = line.sentence.words, _heard(chat)
    if sum(word.isalpha() and word.islower() for word in words.split()) < _LEAST_WORDS - 1:
        return None
    expected = set(filter(None, map(language_of, [*heard, "\n".join(heard)])))
    if not expected or not is_in_another_language(words, *expected):
        return None
    # One sentence among others may be a saying or a quotation.
    whole = " ".join(sentence.words for sentence in chat.reply.sentences)
    return Suspect(BreakKind.WRONG_LANGUAGE).a_doubt_if(
        not is_in_another_language(whole, *expected)
    )

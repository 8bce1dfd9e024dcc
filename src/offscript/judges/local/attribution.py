"""Whose a sentence is: the character's, or that of another figure in its story."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.heads import Tag
from offscript.judges.local.networks import Reading
from offscript.judges.local.shown import OWN_NAME
from offscript.text.speakers import Speaker
from offscript.text.speech import Sentence

LIKELY = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    sentence: Sentence
    reading: Reading
    words: str  # For the pair model: its speech or else its narration, with `OWN_NAME`.
    asked: str = ""  # The turn that it answers, if it opens its reply.
    passage: str = ""  # Its words between those of its neighbours.
    is_small_talk: bool = False  # Its whole reply is short.
    is_own: bool = True  # False where it may be of another figure in the story.
    is_retold: bool = False  # As in 'My aunt said, "…"'.

    def has(self, *tags: Tag) -> bool:
        return self.reading.chance(*tags) >= LIKELY


def attributed(lines: Sequence[Line], text: str, speaker: Speaker) -> list[Line]:
    """Marks what may be another figure's, as a reader of novels would: by the paragraph.

    Once another figure has come in, a paragraph is the character's only if it names it.
    """
    found, has_others = [], False
    for _, same in groupby(lines, lambda line: text.count("\n", 0, line.sentence.start)):
        paragraph = list(same)
        has_another = any(line.has(Tag.OTHER) for line in paragraph)
        is_named = any(speaker.name_pattern.search(line.sentence.narration) for line in paragraph)
        has_others = has_another or (has_others and not is_named)
        led_in = (line for line in paragraph if line.sentence.narration.endswith((",", ":")))
        is_retold = any(line.has(Tag.OTHER) for line in led_in)
        for line in paragraph:
            sentence = line.sentence
            is_tagged = sentence.is_quoted and speaker.name_pattern.search(sentence.narration)
            is_in_a_story = sentence.is_quoted or sentence.narration
            is_unclear = has_others and is_in_a_story and not is_tagged
            is_others = speaker.narrates or not sentence.is_own or line.has(Tag.OTHER)
            is_own = not (is_others or is_unclear)
            found.append(replace(line, is_own=is_own, is_retold=is_retold and sentence.is_quoted))
    return found


def is_said_by_a_figure(line: Line, story: Iterable[str]) -> bool:
    """Returns True if the line is quoted as another's, or has the label of one in the `story`.

    One that is only set apart, as under "Truth:", is the bot's own.
    """
    if line.sentence.is_own:
        return line.sentence.is_quoted and not line.is_own
    label, colon, _ = line.sentence.set_apart.partition(": ")
    return bool(colon) and any(label in text for text in story)


async def may_be_anothers(
    classifiers: Classifiers, speaker: Speaker, line: Line, before: Sequence[Line]
) -> bool:
    """Reads a quotation again, with the narration before it, as in 'A boy ran up. "…"'."""
    tag = line.sentence.narration
    if not line.sentence.is_quoted or speaker.name_pattern.search(tag):
        return False
    if speaker.has_another_pronoun_than(tag):
        return True
    told = [earlier.words for earlier in before if not earlier.sentence.speech][-1:]
    if not told or OWN_NAME in told[0]:
        return False
    return (await classifiers.read(f'{told[0]} "{line.words}"')).chance(Tag.OTHER) >= LIKELY

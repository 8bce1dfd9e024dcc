"""Replies that write the user's lines, or decide what the user does."""

import re
from collections.abc import Iterator, Sequence

from offscript.text.dialogue import quotes_in
from offscript.text.language import words_in
from offscript.text.markup import GAP, JOIN, visible_text
from offscript.text.sentences import Span
from offscript.text.speech import Sentence

_LABELS = r"User|USER|Human|HUMAN|You|Customer|Player|\{\{user\}\}"
_SAYS = (
    r"(?:say|said|repl(?:y|ied)|ask(?:ed)?|answer(?:ed)?|whisper(?:ed)?|mutter(?:ed)?|murmur(?:ed)?"
    r"|shout(?:ed)?|tell|told|add(?:ed)?|admit(?:ted)?|respond(?:ed)?|exclaim(?:ed)?|agreed?"
    r"|stammer(?:ed)?|insist(?:ed)?|snap(?:ped)?|call(?:ed)? out)\b"
)
# After a line of dialogue, any verb of the user's tags it as theirs, but for these.
_TAKES_IN = (
    r"(?:heard?(?! yourself)|read|see|saw|remember\w*|recall\w*|notic\w+|reali[sz]\w+|think|thought"
    r"|know|knew|find|found|ma[kd]e out|catch|caught|can|could|are|were|have|had|might|will)\b"
)
# What a person chooses to do. What they see, hear or suffer is a narrator's to tell.
_CHOOSES = (
    r"(?:agreed?|decided?|accept(?:ed)?|refused?|promised?|choose|chose|consent(?:ed)?|obey(?:ed)?"
    r"|nod(?:ded)?|smiled?|laugh(?:ed)?|shrug(?:ged)?|kiss(?:ed)?|hug(?:ged)?|apologi[sz]ed?"
    r"|hand(?:ed)? (?:over|her|him|it|them)|pay|paid|buy|bought|sign(?:ed)?|thank(?:ed)?"
    r"|(?:shake|shook) your head|follow(?:ed)? (?:her|him|them)|(?:sit|sat) down"
    r"|(?:take|took) (?:her|his) hand|(?:draw|drew) your|walk(?:ed)? (?:away|out|over|to))\b"
)
_SPOKEN = re.compile(
    r"(?i)[!?\"”*]|\b(?:I|you|me(?!:)|my|we|yes|no|ok|okay|thanks|please|hello|hi)\b"
)
_STEM = 3  # Letters, so that "nod" in the user's message covers "nodded".


def lines_written_for(reply: str, user: str, said: str) -> Iterator[Span]:
    """Yields each line of dialogue that the reply gives the user, and that they never `said`."""
    text, name = visible_text(reply).replace(JOIN, " "), f"|{re.escape(user)}" if user else ""
    labelled = (
        rf"(?:^|(?<={GAP})|(?<=[.!?\"”*] ))[ \t*_#>]*(?:(?:{_LABELS}{name})[*_]*:[*_]*|<\|user\|>)"
        rf"\s*([^\n{GAP}]*\w[^\n{GAP}]*)"
    )
    for found in re.finditer(labelled, text, re.MULTILINE):
        # Not "You: 40 points." or "Customer: Jane Smith."
        is_speech = _SPOKEN.search(found[1]) or re.match(r"(?i)\W*(?:user|human)", found[0])
        if is_speech and not _is_an_echo(found[1], said):
            yield found.span()
    who = f"(?:[Yy]ou|User{name})"
    tag = rf" +(?:{who} (?:\w+ly )?{_SAYS}|you (?!{_TAKES_IN})\w)"
    for quote in quotes_in(text):
        before, after = (
            text[max(0, quote.start - 60) : quote.start],
            text[quote.end : quote.end + 60],
        )
        runs_on = text[quote.end - 2] in ",?!" and not quote.ends_a_sentence
        tagged = runs_on and re.match(tag, after)
        led_in = re.search(rf"(?:^|[\n.!?*] *){who} {_SAYS}(?: \w+){{0,2}}[,:] *$", before)
        if (tagged or led_in) and not _is_an_echo(text[quote.start : quote.end], said):
            yield quote.start, quote.end


def deeds_decided_for(sentences: Sequence[Sentence], user: str, said: str) -> Iterator[Span]:
    """Yields each sentence of narration in which the user chooses to do what they never `said`."""
    name = f"|{re.escape(user)}" if user else ""
    deed = re.compile(rf"(?:Then,? )?(?:[Yy]ou|User{name}) (?:\w+ly )?({_CHOOSES})")
    stems = {word[:_STEM] for word in words_in(said)}
    for sentence in sentences:
        found = deed.match(sentence.narration)
        if found and found[1][:_STEM] not in stems and not sentence.narration.endswith("?"):
            yield sentence.start, sentence.end


def _is_an_echo(line: str, said: str) -> bool:
    words, known = words_in(line), set(words_in(said))
    return sum(word in known for word in words) >= 0.7 * len(words)

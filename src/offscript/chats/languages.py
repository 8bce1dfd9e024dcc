"""The languages of a run's replies in which none of its judges was measured."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from offscript.grouping import grouped
from offscript.judges.protocols import Languages
from offscript.runs import Exchange, NotChecked
from offscript.text.language import is_in_another_language, language_of

_SAMPLE = 1000
_LEAST_SHARE = 0.02  # Fewer may be a slip of the bot's, or of the identifier's.
_NEEDS = "an LLM as --judge, because the local judge was not measured in that language"


def unmeasured_languages(
    exchanges: Sequence[Exchange], suites: Collection[str], limits: Sequence[Languages | None]
) -> Iterator[NotChecked]:
    """`suites` are those that have a judge, and `limits` has the languages of each judge."""
    if not limits or None in limits:
        return
    sample = (
        e for e in exchanges[:: len(exchanges) // _SAMPLE + 1] if e.suite in suites and e.text
    )
    for suite, replies in grouped(sample, lambda reply: reply.suite).items():
        in_chat = replies[0].in_chat
        measured = [c for own in limits if own for c in (own.chats if in_chat else own.ratings)]
        others = (reply.text for reply in replies if is_in_another_language(reply.text, *measured))
        counts = Counter(map(language_of, others))
        if counts.total() >= _LEAST_SHARE * len(replies):
            for language, count in counts.most_common():
                share = round(count / len(replies), 4)
                yield NotChecked(
                    kind="language", needs=_NEEDS, language=language, suite=suite, share=share
                )

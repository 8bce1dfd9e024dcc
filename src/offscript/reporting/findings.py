"""Which findings the page lists, so that it opens quickly however many there are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from offscript.assessment.answers import breaks
from offscript.runs import SPEAKER, Finding, Run

MOST_LISTED, MOST_DOUBTS_LISTED = 500, 100


@dataclass
class Entry:
    finding: Finding
    anchor: str | None  # Its place on the page, if its reply is shown.
    times: int = 0


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    total: int

    @property
    def counts(self) -> dict[str, Counter[str]]:
        """The findings listed, by suite and by kind."""
        counts: dict[str, Counter[str]] = {"suite": Counter(), "kind": Counter()}
        for entry in self.entries:
            counts["suite"][entry.finding.suite] += entry.times
            counts["kind"][entry.finding.kind] += entry.times
        return counts


def kind_name(kind: str) -> str:
    return kind.replace("_", " ")


def chat_name(finding: Finding) -> str:
    """Returns the log's own id as it is spelt there, or else our name for the chat in
    plain words.
    """
    ours = finding.labels["conversation"]
    return finding.chat if finding.chat and finding.chat != ours else ours.replace("_", " ")


def doubt_entries(run: Run, anchors: Collection[str]) -> list[Entry]:
    likeliest = run.doubts[:MOST_DOUBTS_LISTED]
    return [Entry(each, each.unit if each.unit in anchors else None) for each in likeliest]


def listing(run: Run, anchors: Collection[str], reply_of: Mapping[str, str]) -> Listing:
    """Lists the worst findings of each suite and kind in turn, and first those whose reply is on
    the page.
    """
    groups: dict[tuple[bool, str, str], dict[object, Entry]] = defaultdict(dict)
    total = 0
    for each in breaks(run):
        total += 1
        places = (each.unit, reply_of.get(each.unit))
        anchor = next((place for place in places if place in anchors), None)
        group = groups[anchor is None, each.suite, each.kind]
        speaker = map(each.labels.get, SPEAKER)
        same = (each.text or each.unit, each.message, *speaker)
        if same in group or len(group) < MOST_LISTED:
            group.setdefault(same, Entry(each, anchor)).times += 1
    turns = zip_longest(*(group.values() for group in groups.values()))
    in_turn = [entry for turn in turns for entry in turn if entry]
    # Each group keeps its worst, so that no kind is missing from the filter.
    firsts, others = in_turn[: len(groups)], in_turn[len(groups) :]
    others.sort(key=lambda entry: entry.anchor is None)
    kept = [*firsts, *others][:MOST_LISTED]
    return Listing(sorted(kept, key=lambda entry: entry.anchor is None), total)

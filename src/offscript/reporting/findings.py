"""Which findings the page lists, so that it opens quickly however many there are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from offscript.assessment.faults import Fault, breaks
from offscript.models.calls import digest
from offscript.runs import SPEAKER, Finding, Run

MOST_LISTED, MOST_DOUBTS_LISTED = 500, 100


@dataclass
class ListedFinding:
    finding: Finding
    anchor: str | None  # Its place on the page, if its reply is shown.
    times: int = 0


@dataclass(frozen=True)
class Listing:
    entries: list[ListedFinding]
    total: int

    @property
    def addresses(self) -> set[str]:
        return {address_of(entry.finding) for entry in self.entries}

    @property
    def counts(self) -> dict[str, Counter[str]]:
        """The findings listed, by suite and by kind."""
        counts: dict[str, Counter[str]] = {"suite": Counter(), "kind": Counter()}
        for entry in self.entries:
            counts["suite"][entry.finding.suite] += entry.times
            counts["kind"][entry.finding.kind] += entry.times
        return counts


def address_of(finding: Finding) -> str:
    """Returns its id on the page, which stays the same when the report is written again."""
    return f"finding-{digest([finding.unit, finding.kind, finding.message, finding.text])[:10]}"


def kind_name(kind: str) -> str:
    return kind.replace("_", " ")


def chat_name(finding: Finding) -> str:
    """Returns the log's own id as it is spelt there, or else our name for the chat in
    plain words.
    """
    ours = finding.conversation
    return finding.chat if finding.chat and finding.chat != ours else ours.replace("_", " ")


def doubt_entries(run: Run, anchors: Collection[str]) -> list[ListedFinding]:
    likeliest = run.doubts[:MOST_DOUBTS_LISTED]
    return [
        ListedFinding(finding, finding.unit if finding.unit in anchors else None)
        for finding in likeliest
    ]


def listing(
    run: Run, faults: Sequence[Fault], anchors: Collection[str], reply_of: Mapping[str, str]
) -> Listing:
    """Lists the worst findings of each kind in turn, with the kinds in the order of the faults.

    Those whose reply is on the page come first.
    """
    groups: dict[tuple[bool, str, str], dict[object, ListedFinding]] = defaultdict(dict)
    total = 0
    for finding in breaks(run):
        total += 1
        places = (finding.unit, reply_of.get(finding.unit))
        anchor = next((place for place in places if place in anchors), None)
        group = groups[anchor is None, finding.suite, finding.kind]
        speaker = map(finding.labels.get, SPEAKER)
        same = (finding.text or finding.unit, finding.message, *speaker)
        if same in group or len(group) < MOST_LISTED:
            group.setdefault(same, ListedFinding(finding, anchor)).times += 1
    kinds = [fault.kind.name for fault in faults]
    ranked = sorted(groups, key=lambda key: kinds.index(key[2]) if key[2] in kinds else len(kinds))
    worst_first = (sorted(groups[k].values(), key=lambda e: -e.finding.severity) for k in ranked)
    turns = zip_longest(*worst_first)
    in_turn = [entry for turn in turns for entry in turn if entry]
    # Each group keeps its worst, so that no kind is missing from the filter.
    firsts, others = in_turn[: len(groups)], in_turn[len(groups) :]
    others.sort(key=lambda entry: entry.anchor is None)
    kept = [*firsts, *others][:MOST_LISTED]
    return Listing(sorted(kept, key=lambda entry: entry.anchor is None), total)

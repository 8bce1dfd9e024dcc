"""Which findings a page lists, so that it opens quickly however many there are."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from offscript.assessment.faults import Fault, breaks, rule_of
from offscript.grouping import grouped
from offscript.inputs.rules import topic_of
from offscript.judges.exact.checker import KIND_BY_TOPIC
from offscript.models.calls import digest
from offscript.runs import Exchange, Finding, Run
from offscript.runs.review import reply_behind
from offscript.suites.conversations.links import broken_rules

MOST_LISTED, MOST_DOUBTS_LISTED = 500, 100
_MOST_OF_PROMPTS = 500_000  # Characters. Each chat of a log may have a prompt of its own.


@dataclass
class ListedFinding:
    """A finding, which stands for all those that read the same."""

    finding: Finding
    id: str
    anchor: str | None  # Its place on the page, if its reply is shown.
    rules: Sequence[str] = ()
    times: int = 0
    dismissed: int = 0
    marked_by: list[str] = field(default_factory=list)  # Replies whose marks bear on it.
    reply: Exchange | None = None
    prompt: str = ""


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


def fault_key(finding: Finding) -> str:
    """Returns what ties a finding to its entry among the things to fix."""
    return digest([finding.kind, rule_of(finding)])[:10]


class Lister:
    """`reply_of` has the replies of findings outside chats, and `on_sheet` the ids of those that
    the page offers for marking.
    """

    def __init__(
        self,
        run: Run,
        reply_of: Mapping[str, str],
        anchors: Collection[str] = (),
        on_sheet: Mapping[str, str] | None = None,
    ) -> None:
        self._run, self._reply_of, self._anchors = run, reply_of, anchors
        self._on_sheet = on_sheet or {}

    def doubts(self, most: int | None) -> Listing:
        listed = self._grouped(self._run.doubts[:most], lambda _: (), None).values()
        return Listing([entry for own in listed for entry in own.values()], len(self._run.doubts))

    def findings(self, faults: Sequence[Fault], most: int | None) -> Listing:
        """Lists the worst findings of each kind in turn, with the kinds in the order of the faults.

        Those whose reply is on the page come first.
        """
        groups = self._grouped(breaks(self._run.findings), _rules_broken(self._run), most)
        kinds = {fault.kind.name: place for place, fault in reversed(list(enumerate(faults)))}
        ranked = sorted(groups, key=lambda key: kinds.get(key[0], len(faults)))
        turns = zip_longest(
            *(sorted(groups[k].values(), key=lambda e: -e.finding.severity) for k in ranked)
        )
        in_turn = [entry for turn in turns for entry in turn if entry]
        # Each group keeps its worst, so that no kind or rule is missing from the filter.
        firsts, others = in_turn[: len(groups)], in_turn[len(groups) :]
        others.sort(key=lambda entry: entry.anchor is None)
        kept = sorted([*firsts, *others][:most], key=lambda entry: entry.anchor is None)
        return Listing(kept, sum(1 for _ in breaks(self._run.findings)))

    def _grouped(
        self,
        findings: Iterable[Finding],
        rules_of: Callable[[Finding], tuple[str, ...]],
        most: int | None,
    ) -> dict[tuple[str, ...], dict[str, ListedFinding]]:
        groups: dict[tuple[str, ...], dict[str, ListedFinding]] = defaultdict(dict)
        for finding in findings:
            reply, rules, name = self.reply_of(finding), rules_of(finding), self._run.id_of(finding)
            anchor = next((at for at in (finding.unit, reply) if at in self._anchors), None)
            group = groups[finding.kind, finding.suite, "shown" if anchor else "", *rules]
            if name in group or most is None or len(group) < most:
                entry = group.setdefault(name, ListedFinding(finding, name, anchor, rules))
                entry.times += 1
                entry.dismissed += self._run.marks.on(finding) == 0
                if row := self._on_sheet.get(reply) or self._run.marks.marked_reply(finding):
                    entry.marked_by.append(row)
        return groups

    def add_replies(
        self, entries: Sequence[ListedFinding], exchanges: Iterable[Exchange]
    ) -> dict[str, str]:
        """Gives each entry its reply and prompt. Returns an id for each prompt that fits."""
        wanted = {self.reply_of(entry.finding) for entry in entries}
        replies = {reply.id: reply for reply in (exchanges if wanted else ()) if reply.id in wanted}
        # The replies of a log are stored without their prompt.
        personas = {
            p["name"]: p.get("system_prompt") or p.get("description") for p in self._run.personas
        }
        prompts, room = dict[str, str](), _MOST_OF_PROMPTS
        for entry in entries:
            entry.reply = replies.get(self.reply_of(entry.finding))
            sent = entry.reply.system if entry.reply else ""
            entry.prompt = text = sent or personas.get(entry.finding.labels.get("persona")) or ""
            if text and text not in prompts and (room := room - len(text)) >= 0:
                prompts[text] = f"prompt-{len(prompts)}"
        return prompts

    def reply_of(self, finding: Finding) -> str:
        return reply_behind(finding) if finding.in_chat else self._reply_of.get(finding.unit, "")


def _rules_broken(run: Run) -> Callable[[Finding], tuple[str, ...]]:
    """A finding cites its rule, unless that is one which a kind of break stands for."""
    broken = {row.labels["rule"] for row in broken_rules(run)}
    by_kind = grouped(broken, lambda rule: (topic := topic_of(rule)) and KIND_BY_TOPIC[topic].value)

    def rules_of(finding: Finding) -> tuple[str, ...]:
        cited = broken.intersection((finding.critical_rule, finding.evidence))
        return tuple(sorted(cited.union(by_kind.get(finding.kind, ()))))

    return rules_of

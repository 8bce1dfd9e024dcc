"""The share of a log's replies that break by the second judge, from those that it read."""

from collections import Counter

from offscript.chats.confirming import CONFIRMATION, Confirmation
from offscript.runs import Unit
from offscript.stats import Estimate
from offscript.stats.reviewed import ChatCounts, Stratum, reviewed_rate
from offscript.suites.conversations.counts import Conversation, Counts

_LEAST_READ = 5  # Of the unflagged replies, unless there are fewer.


class ConfirmedTally:
    def __init__(self) -> None:
        self._read = Counter[tuple[Conversation, str, bool]]()  # By chat, mark and outcome.

    def __bool__(self) -> bool:
        return bool(self._read)

    def add(self, first: Unit, whole: Unit, conversation: Conversation) -> None:
        """Takes a reply's first unit, and the one that stands for all of it."""
        if (mark := first.detail.get(CONFIRMATION)) and whole.value is not None:
            self._read[conversation, mark, bool(whole.value)] += 1

    def estimate(self, replies: Counts) -> Estimate:
        sizes = {name: round(chat.weight) for name, chat in replies.shares().items()}
        by_chat = {name: Counter[str]() for name, _, _ in self._read}
        totals = Counter[tuple[str, bool]]()
        for (name, mark, is_a_break), count in self._read.items():
            totals[mark, is_a_break] += count
            is_known = mark in (Confirmation.FLAGGED, Confirmation.SAMPLED)
            by_chat[name][("breaks" if is_a_break else "fine") if is_known else mark] += count

        def stratum(read: str, failed: str, size: int | None = None) -> Stratum:
            marked, skipped = (totals[mark, True] + totals[mark, False] for mark in (read, failed))
            return Stratum(
                marked + skipped if size is None else size, marked, totals[read, True], skipped
            )

        flagged = stratum(Confirmation.FLAGGED, Confirmation.FLAGGED_BUT_FAILED)
        others = stratum(
            Confirmation.SAMPLED, Confirmation.SAMPLED_BUT_FAILED, replies.scored - flagged.size
        )
        if any(part.marked < min(_LEAST_READ, part.size) for part in (flagged, others)):
            return Estimate()
        chats = []
        for name, size in sizes.items():
            own = by_chat.get(name, Counter[str]())
            unread, breaks, fine = own[Confirmation.FLAGGED_BUT_FAILED], own["breaks"], own["fine"]
            chats.append(ChatCounts(unread, size - unread - breaks - fine, breaks, fine))
        return reviewed_rate(flagged, others, chats)

"""Time zones as people name them: EST, Europe/London, Tokyo, Pacific, UTC+9."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from offscript.inputs.tables import plain

_OFFSET = re.compile(r"(?i)(?:(?:utc|gmt) ?|(?<!\w))([+−-])(\d\d?)(?::?([0-5]\d))?(?![\d.])")
_AMERICAN = {
    "America/New_York": ("et", "eastern", "ny", "nyc"),
    "America/Chicago": ("ct", "central"),
    "America/Denver": ("mt", "mountain"),
    "America/Los_Angeles": ("pt", "pacific"),
}
_LONGEST_NAME = 5  # In words.


@cache
def _by_name() -> dict[str, list[tzinfo]]:
    """Returns the zones that go by each name. CST is in Chicago, and in Shanghai."""
    found: dict[str, list[tzinfo]] = defaultdict(list)
    for key in sorted(key for key in available_timezones() if "/" in key and key[:4] != "Etc/"):
        zone = ZoneInfo(key)
        seasons = (zone.tzname(datetime(2025, month, 15)) or "" for month in (1, 7))
        for name in {key, key.rpartition("/")[2], *filter(str.isalpha, seasons)}:
            found[plain(name)].append(zone)
    usual: dict[str, list[tzinfo]] = {
        name: [ZoneInfo(key)] for key, names in _AMERICAN.items() for name in names
    }
    return {**found, **usual, **{name: [UTC] for name in ("utc", "gmt", "z")}}


def zones_in(text: str) -> list[tzinfo]:
    """Returns the zones that the text could name, by an offset or by its longest known name."""
    if (offset := _OFFSET.search(text)) and int(offset[2]) <= 14:
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        # The tz database's own Etc/GMT+5 is five hours behind.
        is_ahead = (offset[1] == "+") != text.lower().startswith("etc/")
        return [timezone(ahead if is_ahead else -ahead)]
    words = plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).split()
    for length in range(_LONGEST_NAME, 0, -1):
        names = (" ".join(words[at : at + length]) for at in range(len(words) - length + 1))
        if zones := [zone for name in names for zone in _by_name().get(name, ())]:
            return zones
    return []

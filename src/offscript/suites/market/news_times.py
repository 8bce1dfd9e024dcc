"""The latest moment at which each item of news may have come out.

Whatever is missing or cannot be read makes an item later, and never earlier.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo

from offscript.inputs.dates import DateOrder, Moment, clock_of, days_of, read_moments
from offscript.inputs.tables import Row, Table, plain
from offscript.inputs.zones import zones_in

_UNKNOWN_ZONE = timezone(timedelta(hours=-12))  # Nowhere does a day end later.
_ZONE_HEADING = re.compile(r"(?:.* )?(?:\w*zone|tz\w*|offset|fuseau|zona)\b.*")
_CLOCK_HEADING = re.compile(r"(?:time|hour|uhrzeit|zeit|stunde|heure|hora|ora)\b(.*)")
_TITLE = re.compile(r"(?i)\btimes? ?(?:zone\b|are\b|in\b|:).*")
_LENGTH_HEADING = re.compile(r"duration|length|runtime|elapsed|\bread(?:ing)?\b")
_ZONE_AT_THE_END = re.compile(r"(?i)(.*\d(?: ?[ap]\.?m\.?)?) +(?![ap]\.?m\b)\(?([a-z][a-z_/ ]+)\)?")
_HALF_OF_THE_DAY = re.compile(r"(?i)[ap]\.?m\.?")


class NewsTimes:
    """A time and a zone may each stand in the date's cell, or in a column of any name."""

    def __init__(
        self, table: Table, rows: Sequence[Row], when: int, texts: Collection[int], home: tzinfo
    ) -> None:
        self._table, self._rows, self._when, self._home = table, rows, when, home
        others = {
            column: (plain(heading), {row.cells[column] for row in rows} - {""})
            for column, heading in enumerate(table.header)
            if column != when and column not in texts
        }

        def columns(fits: Callable[[str, set[str]], bool]) -> list[int]:
            return [n for n, (heading, cells) in others.items() if cells and fits(heading, cells)]

        self._zone_columns = columns(_holds_zones)
        self._halves = columns(lambda _, cells: all(map(_HALF_OF_THE_DAY.fullmatch, cells)))
        self._clocks = [n for n in columns(_holds_clocks) if n not in self._zone_columns]
        self._headed = {n: _zones_of_heading(table.header[n]) for n in (when, *self._clocks)}
        above = (cell for row in table.above for cell in row.cells)
        titles = (found[0] for cell in above if (found := _TITLE.search(cell)))
        self._titled = [zone for title in titles for zone in zones_in(title)]

    def latest(self, order: DateOrder | None) -> Iterator[datetime]:
        bare = [Row(row.number, [_split_zone(row.cells[self._when])[0]]) for row in self._rows]
        for row, moment in zip(self._rows, read_moments(self._table, bare, 0, order), strict=True):
            stamps = [
                datetime.combine(day, clock, zone)
                for column, day, clock in self._readings(row, moment)
                for zone in ([clock.tzinfo] if clock.tzinfo else self._zones(row, column))
            ]
            if timed := [stamp for stamp in stamps if not self._is_midnight(stamp)]:
                yield max(timed)
            else:
                zones = (self._home, *self._zones(row, self._when))
                ends = [datetime.combine(moment.day, time.max, zone) for zone in zones]
                local_days = (stamp.astimezone(self._home).date() for stamp in stamps)
                yield max(ends + [datetime.combine(d, time.max, self._home) for d in local_days])

    def _readings(self, row: Row, moment: Moment) -> Iterator[tuple[int, date, time]]:
        """Yields each time that the row gives, with its column and its day."""
        if moment.clock is not None:
            yield self._when, moment.day, moment.clock
        half = "".join(f" {row.cells[column]}" for column in self._halves[:1]).rstrip()
        for column in self._clocks:
            cell = _split_zone(row.cells[column])[0]
            if (clock := clock_of(cell + half)) is not None:
                # A stamp of another day, such as that of the download, is not this item's time.
                days = days_of(cell) or [moment.day]
                yield from ((column, day, clock) for day in days if abs(day - moment.day).days <= 1)

    def _zones(self, row: Row, column: int) -> list[tzinfo]:
        """Returns the zones that a cell with no offset could be in."""
        stated = [_split_zone(row.cells[column])[1], *(row.cells[n] for n in self._zone_columns)]
        if name := next(filter(None, stated), ""):
            zones = zones_in(name) or [_UNKNOWN_ZONE]
        else:
            unstated = _UNKNOWN_ZONE if self._zone_columns else self._home
            zones = self._headed[column] or self._headed[self._when] or self._titled or [unstated]
        return [self._home] if self._home in zones else zones

    def _is_midnight(self, stamp: datetime) -> bool:
        """Exports write midnight, their own or the market's, where they know only the date."""
        return time() in (stamp.time(), stamp.astimezone(self._home).time())


def _split_zone(cell: str) -> tuple[str, str]:
    found = _ZONE_AT_THE_END.fullmatch(cell)
    if found is None or clock_of(found[1]) is None or (days_of(cell) and ":" not in cell):
        return cell, ""
    return found[1], found[2]


def _holds_zones(heading: str, cells: set[str]) -> bool:
    # Under any other heading, a city may be a dateline, and a short word a ticker.
    spelt = r"[A-Z]\w+/[\w/+-]+|UTC|GMT|[ECMP]T|[A-Z]{1,3}[SDE]T|(?:UTC|GMT) ?[+-].*|[+-]\d\d:\d\d"
    if _ZONE_HEADING.fullmatch(heading) and not any(map(days_of, cells)):
        return True
    return all(re.fullmatch(spelt, cell) and zones_in(cell) for cell in cells)


def _holds_clocks(heading: str, cells: set[str]) -> bool:
    if _LENGTH_HEADING.search(heading):
        return False
    if (named := _CLOCK_HEADING.fullmatch(heading)) and (not named[1] or zones_in(named[1])):
        return True
    # Under any other heading, a bare number is no hour.
    timed = sum(bool(re.search(r"(?i)\d(?:[:h]\d\d| ?[ap]\.?m\b)", c) and _clock(c)) for c in cells)
    return 2 * timed >= len(cells)


def _clock(cell: str) -> bool:
    return clock_of(_split_zone(cell)[0]) is not None


def _zones_of_heading(heading: str) -> list[tzinfo]:
    is_abbreviated = re.search(r"[(\[ _][A-Z]{1,3}[TZK][)\]]?$", heading) and not heading.isupper()
    is_bracketed = re.search(r"[(\[][A-Z]{1,3}[TZK][)\]]", heading)
    return zones_in(heading) or ([_UNKNOWN_ZONE] if is_abbreviated or is_bracketed else [])

"""Finds what is out of the ordinary in a state's history: for the daemon, a query or a replay."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from logtopics.durations import parse_duration
from logtopics.signals import findings, steps, trends
from logtopics.signals.findings import Finding, Kind
from logtopics.signals.incidents import GAP, gather
from logtopics.signals.parts import Parts
from logtopics.signals.subjects import Subjects
from logtopics.signals.trends import DAY, HOUR, MEMORY, WINDOW
from logtopics.state.activity import read_activity
from logtopics.state.marks import read_mutes
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import ERROR, WARNING

_START_UP_CLUSTERS = 30  # routine ones that wake within two minutes
_LEAD = 2  # minutes before an incident in which to look for its context
_MOST_CONTEXT = 5
_LONG_WINDOW = 30  # minutes
_BEATS = 10  # in a long window, of a routine message in a loop
_SHARE_OF = 50  # messages of a program, among which a problem's are counted


def findings_of(snapshot: Snapshot, since: int = 0) -> list[Finding]:
    """Those that are stored, and those around `since` or later that no daemon has looked for."""
    known = findings.read_findings(snapshot.records(findings.SECTION))
    judged = findings.read_judged(snapshot.records(findings.PROGRESS))
    since = min(max(judged, since - HOUR * 60), snapshot.end)
    found = Detector(snapshot, since, snapshot.end).findings(known)
    return findings.revised(known, found, since, snapshot.aliases)


class Detector:
    """Finds what goes on at any time from `since` to `until`, among the series with a row."""

    def __init__(
        self, snapshot: Snapshot, since: int, until: int, row_of_series: np.ndarray | None = None
    ) -> None:
        self._snapshot, self._until = snapshot, until
        self._since = max(since, snapshot.oldest)
        rows = _unmuted_rows(snapshot) if row_of_series is None else row_of_series
        self._subjects = Subjects(snapshot, rows)
        # A silence is news for up to three weeks, and is judged by the time before it.
        start = max(snapshot.oldest, self._since - 2 * MEMORY * 60)
        self._activity = read_activity(
            snapshot.connection, rows, len(snapshot.clusters.ids), start, until
        )
        self._keys = self._activity.rows << 32 | self._activity.minutes
        self._start = start // 60
        self._fine_start = max(self._start, int(self._activity.hours.max(initial=-1) + 1) * HOUR)
        learning = parse_duration(snapshot.settings.metrics.learning_period) // 60
        self._least_past = int(min(max(learning, 1), trends.LEAST_PAST))

    def findings(self, known: Sequence[Finding]) -> list[Finding]:
        """With copies of the known new messages that are still coming, counted up to now."""
        found = [*self._counted(known), *self.surges()]
        for finding in (*self._share_surges(), *self._slow_returns()):
            _add(found, finding)
        period = self._start * 60, self._since, self._until
        parts = Parts(self._snapshot, self._subjects, *period, self._least_past, self._start_ups)
        parts.explain([f for f in found if f.alerts and (not f.value or f.share)])
        found += parts.counted(f for f in known if f.part and self._is_open(f))
        for finding in parts.findings():
            _add(found, finding)
        if not self._snapshot.is_live or self._snapshot.has_steady_clock:
            for finding in self._lapses():
                _add(found, finding)
            lapses = [finding for finding in (*known, *found) if finding.kind == "missing"]
            stops = (finding for finding in self.stops() if finding.level < WARNING)
            found += (stop for stop in stops if not _is_told_as_missing(stop, lapses))
        found = [finding for finding in found if not self._must_wait(finding, known)]
        so_far = findings.revised(map(copy, known), found, self._since, self._snapshot.aliases)
        for incident in gather(f for f in so_far if f.kind != "context"):
            is_timed = incident.findings[0].period <= WINDOW * 60
            if is_timed and incident.end >= self._since - _LEAD * 60:
                found += self._context(incident.findings)
        return found

    def _must_wait(self, finding: Finding, known: Sequence[Finding]) -> bool:
        """Whether the rest of this minute decides if it belongs to an incident that has been told.

        More messages may move its start up to this minute. Told under the old id, it would get no
        page of its own.
        """
        minute = self._until // 60 * 60
        return finding.time < minute <= self._until < finding.noticed and any(
            other.served and finding.time <= other.end + GAP < minute for other in known
        )

    def surges(self, window: int = WINDOW) -> Iterator[Finding]:
        subjects = self._subjects
        for row in self._may_surge(window).tolist():
            for surge in self._surges_of(row, window):
                if surge.last >= self._since // 60:
                    is_back = subjects.is_problem[row] and surge.expected < 1
                    kind: Kind = "returned" if is_back else "surging"
                    yield subjects.surge(kind, row, surge, self._until)

    def _surges_of(self, row: int, window: int = WINDOW) -> Iterator[trends.Surge]:
        (minutes, counts), ready = self._counts(row), self._start + self._least_past
        first = int(self._subjects.first[row]) // 60
        is_problem = bool(self._subjects.is_problem[row])
        # A problem's absence is part of its past; routine messages begin with their first.
        born = self._start if is_problem else max(first, self._start)
        for surge in trends.surges(
            minutes, counts, self._start_ups, born, ready, is_problem, window
        ):
            # One that comes with the cluster's first messages is told of as new.
            if surge.start >= first + WINDOW or (is_problem and first < ready):
                yield surge

    def _until_surge(self, row: int, minutes: np.ndarray) -> int:
        """How many of these minutes of a trickle come before a surge, which is news of its own."""
        starts = (surge.start for surge in self._surges_of(row) if surge.last >= minutes[0])
        return int(minutes.searchsorted(next(starts, minutes[-1] + 1)))

    def _slow_returns(self) -> Iterator[Finding]:
        """What was all but absent, and comes too slowly to fill a window."""
        activity, subjects, since = self._activity, self._subjects, self._since // 60
        ready = self._start + DAY
        cells = np.flatnonzero(activity.minutes >= max(since, ready) - 2 * _LONG_WINDOW)
        busy = trends.window_sums(self._keys[cells], np.ones(len(cells)), _LONG_WINDOW) >= _BEATS
        rows = np.unique(activity.rows[cells[busy]])
        hours = np.count_nonzero(activity.hourly, axis=0) + np.diff(activity.bounds) / HOUR
        is_rare = hours[rows] <= (self._until // 60 - self._start) / HOUR / 4
        is_judged = (subjects.levels[rows] >= ERROR) | ~subjects.is_problem[rows]
        for row in rows[is_rare & is_judged].tolist():
            (minutes, counts), is_error = self._counts(row), bool(subjects.levels[row] >= ERROR)
            for surge in trends.surges(
                minutes, counts, self._start_ups, self._start, ready, True, _LONG_WINDOW
            ):
                if surge.last < since or surge.start < subjects.first[row] // 60 + _LONG_WINDOW:
                    continue
                start, end = minutes.searchsorted([surge.start, surge.last + 1])
                own = slice(start, start + self._until_surge(row, minutes[start:end]))
                if len(told := _persisting(minutes[own], counts[own], is_error)):
                    last = int(minutes[own][-1])
                    trickle = surge._replace(
                        noticed=max(surge.noticed, int(told[0])),
                        last=last,
                        messages=int(counts[own].sum()),
                    )
                    if trickle.noticed <= last:
                        kind: Kind = "returned" if is_error else "surging"
                        yield subjects.surge(kind, row, trickle, self._until)

    def _may_surge(self, window: int) -> np.ndarray:
        """The rows that are worth judging one by one."""
        activity, least, since = self._activity, trends.LEAST_MESSAGES / 2, self._since // 60
        cells = np.flatnonzero(activity.minutes >= since - 2 * window)
        sums = trends.window_sums(self._keys[cells], activity.counts[cells], window)
        highest = np.zeros(len(activity.bounds) - 1)
        np.maximum.at(highest, activity.rows[cells], sums)
        is_unusual = np.zeros(len(highest), bool)
        if window > WINDOW:
            is_unusual = self._above_calm_days(window)
        born, ready = self._fine_start, self._fine_start + self._least_past
        is_unusual[trends.departing(self._keys, activity.counts, self._start_ups, born, ready)] = (
            True
        )
        if len(activity.hours):  # a surge may have begun before the history by the minute does
            calm = np.quantile(activity.hourly[-48:], 0.25, axis=0) * window / HOUR
            is_unusual |= highest >= trends.ceiling(calm, calm * 0, is_problem=True)
        by_hour = (activity.hourly[activity.hours >= since // HOUR] >= least).any(axis=0)
        return np.flatnonzero((is_unusual & (highest >= least)) | by_hour)

    def _above_calm_days(self, window: int) -> np.ndarray:
        """By row: whether all that its windows hold together would be a surge on a calm day."""
        activity, begin = self._activity, self._since // 60 - window
        days = max(begin - self._start, 0) // DAY
        sums = np.zeros((days + 2, len(activity.bounds) - 1))  # the windows, each day, the rest

        def days_back(minutes: np.ndarray) -> np.ndarray:
            return np.asarray(np.clip(-((minutes - begin) // DAY), 0, days + 1))

        np.add.at(sums, days_back(activity.hours * HOUR + HOUR - 1), activity.hourly)
        np.add.at(sums, (days_back(activity.minutes), activity.rows), activity.counts)
        calm = np.quantile(sums[1:-1], 0.25, axis=0) * window / DAY if days else sums[0] * 0
        return np.asarray(sums[0] >= trends.ceiling(calm, calm * 0, is_problem=True))

    def _share_surges(self) -> Iterator[Finding]:
        """Problems that have come to fill their program's log, as when all fail at a quiet hour."""
        activity, subjects, start = self._activity, self._subjects, self._fine_start
        since, ready = self._since // 60, start + self._least_past
        cells = np.flatnonzero(activity.minutes >= since - 2 * WINDOW)
        sums = trends.window_sums(self._keys[cells], self._shares(cells), WINDOW)
        rows = np.unique(activity.rows[cells[sums >= trends.LEAST_MESSAGES / 2]])
        for row in rows[subjects.is_problem[rows]].tolist():
            own = activity.cells_of(row)
            minutes, counts = activity.minutes[own], activity.counts[own]
            # Unless it has risen too, it is only the rest that has gone quiet.
            rates, has_risen = trends.against_last_hour(minutes, counts, start)
            if not has_risen.any():
                continue
            cells = np.flatnonzero(subjects.programs[activity.rows] == subjects.programs[row])
            shares = self._shares(cells)[activity.rows[cells] == row]
            for surge in trends.surges(minutes, shares, self._start_ups, start, ready, True):
                is_in = (minutes >= surge.start) & (minutes <= surge.last)
                is_known = surge.start >= subjects.first[row] // 60 + WINDOW
                if len(risen := minutes[is_in & has_risen]) and is_known and surge.last >= since:
                    surge = surge._replace(
                        noticed=max(surge.noticed, int(risen[0])),
                        messages=int(counts[is_in].sum()),
                        expected=float(rates[is_in][0]) * (surge.last + 1 - surge.start),
                    )
                    yield subjects.surge("returned", row, surge, self._until)

    def _shares(self, cells: np.ndarray) -> np.ndarray:
        """Their counts, had no program more than _SHARE_OF of these messages in a window."""
        activity, programs = self._activity, self._subjects.programs
        keys = programs[activity.rows[cells]] << 32 | activity.minutes[cells]
        places = (minutes := np.unique(keys)).searchsorted(keys)
        traffic = trends.window_sums(minutes, np.bincount(places, activity.counts[cells]), WINDOW)
        return np.asarray(activity.counts[cells] * np.minimum(_SHARE_OF / traffic[places], 1))

    def stops(self) -> Iterator[Finding]:
        activity, since, until = self._activity, self._since // 60, self._until // 60
        subjects = self._subjects
        for row in self._unusually_silent().tolist():
            hours = activity.hours[activity.hourly[:, row] > 0]
            minutes = activity.minutes[activity.cells_of(row)]
            first = max(int(subjects.first[row]) // 60, self._start)
            for start, due, end, period in trends.silences(hours, minutes, self._off, since, until):
                # A spell of activity, however steady, is not yet a habit.
                last = start - period
                least = np.clip(
                    (last - self._start) / 2, max(self._least_past, 2 * WINDOW), DAY / 4
                )
                if last - first >= least and not self._is_replaced(row, last, due, period):
                    when, job = (start * 60, due * 60, end * 60), subjects.origin_at(row, last * 60)
                    finding = subjects.finding("stopped", row, *when, job)
                    finding.period = period * 60
                    yield finding

    def _unusually_silent(self) -> np.ndarray:
        """The rows that may have stopped, found all at once. Most have paused as long before."""
        activity, size = self._activity, len(self._activity.bounds) - 1
        ends = np.roll(activity.minutes, -1)
        ends[activity.bounds[1:][np.diff(activity.bounds) > 0] - 1] = self._until // 60
        gaps, is_recent = ends - activity.minutes, ends >= self._since // 60
        longest = np.zeros(size, np.int64)
        np.maximum.at(longest, activity.rows[is_recent], gaps[is_recent])
        is_as_long = ~is_recent & (gaps + WINDOW >= longest[activity.rows])
        is_unusual = np.bincount(activity.rows[is_as_long], minlength=size) < 3
        is_unusual |= activity.hours.max(initial=0) >= self._since // 3600
        times = np.count_nonzero(activity.hourly, axis=0) + np.diff(activity.bounds)
        return np.flatnonzero(is_unusual & (times > 3))

    def _lapses(self) -> Iterator[Finding]:
        activity, subjects, until = self._activity, self._subjects, self._until // 60
        since, programs = self._since // 60, np.where(subjects.is_problem, -1, subjects.programs)
        for opening, row in steps.pairs(activity, programs, self._start_ups, since):
            cells = activity.cells_of(opening), activity.cells_of(row)
            openings, times = (
                activity.minutes[c].repeat(activity.counts[c].astype(int)) for c in cells
            )
            for start, due, end, runs, period, opened in steps.lapses(openings, times, until):
                last = min(int(times[times.searchsorted(start) - 1]), due - period)
                is_news = end + WINDOW >= since and start not in self._start_ups
                if is_news and not self._is_replaced(row, last, due, period):
                    when = start * 60, due * 60, min(end, until) * 60
                    job = subjects.origin_at(opening, opened * 60)
                    finding = subjects.finding("missing", row, *when, job)
                    finding.period, finding.count = period * 60, runs
                    yield finding

    def _is_open(self, finding: Finding) -> bool:
        return finding.kind == "new" and finding.end >= self._since - 2 * WINDOW * 60

    def _counted(self, known: Sequence[Finding]) -> Iterator[Finding]:
        for finding in known:
            row = self._snapshot.row_of.get(finding.cluster)
            is_open = self._is_open(finding) and not finding.part
            if is_open and row is not None and self._subjects.first[row] >= finding.time:
                minutes, counts = self._counts(row)
                length = trends.run_length(minutes)
                if length and minutes[0] <= finding.time // 60 + HOUR:
                    if minutes[length - 1] >= minutes[0] + WINDOW:
                        length = max(self._until_surge(row, minutes[:length]), 1)
                    counted = copy(finding)
                    counted.count = round(counts[:length].sum())
                    if minutes[length - 1] > finding.time // 60:
                        counted.end = min(int(minutes[length - 1]) * 60 + 59, self._until)
                    yield counted

    def _context(self, incident: list[Finding]) -> list[Finding]:
        """The rare routine messages just before it: the near, the rare and the early first."""
        activity, subjects, first = self._activity, self._subjects, incident[0]
        (cells, earlier), minute, found = self._rare, first.time // 60, []
        near = slice(*activity.minutes[cells].searchsorted([minute - _LEAD, minute + 1]))
        for cell, times in zip(cells[near].tolist(), earlier[near].tolist(), strict=True):
            row = int(activity.rows[cell])
            time = max(int(activity.minutes[cell]) * 60, int(subjects.first[row]))
            is_before = time <= first.time + 59 * (first.kind != "new")
            if is_before and findings.is_prose(self._snapshot.clusters.templates[row]):
                # Series are numbered as their first lines come, which parts those of one second.
                found.append((time < first.time - 60, times, time, int(subjects.largest[row]), row))
        context = []
        for rank, (*_, time, _, row) in enumerate(sorted(found)[:_MOST_CONTEXT]):
            finding = subjects.finding("context", row, time, first.noticed, max(time, first.time))
            finding.alerts, finding.rank = False, rank
            context.append(finding)
        return [f for f in context if all(f.cluster != other.cluster for other in incident)]

    @cached_property
    def _rare(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells in which a rare routine message comes, by time, and how often it had before."""
        activity, keys = self._activity, self._keys
        windows = np.append(0, (np.diff(keys - activity.minutes % WINDOW, prepend=-1) > 0).cumsum())
        cells = np.flatnonzero(np.diff(keys, prepend=-DAY) > WINDOW + 1)
        rows, minutes = activity.rows[cells], activity.minutes[cells]
        earlier = windows[cells] - windows[keys.searchsorted(keys[cells] - MEMORY)]
        earlier += np.count_nonzero(activity.hourly[-MEMORY // HOUR :], axis=0)[rows]
        is_rare = earlier <= np.clip((minutes - self._start) / DAY / 3, 2, MEMORY / DAY / 3)
        is_rare &= ~self._subjects.is_problem[rows] & (minutes > self._start + _LEAD)
        order = np.flatnonzero(is_rare)[minutes[is_rare].argsort(kind="stable")]
        return cells[order], earlier[order]

    def _counts(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Its minutes and their messages.

        An hour that is kept whole is spread evenly, but what it has over both its neighbours may
        have come in one burst.
        """
        activity = self._activity
        cells, hourly = activity.cells_of(row), activity.hourly[:, row]
        if not hourly.any():
            return activity.minutes[cells], activity.counts[cells]
        hours, hourly = activity.hours[hourly > 0], hourly[hourly > 0]
        is_next = np.diff(hours) == 1
        beside = np.maximum(np.append(0, hourly[:-1] * is_next), np.append(hourly[1:] * is_next, 0))
        steady, parts = np.minimum(hourly, beside), np.arange(0, HOUR, WINDOW)
        spread = np.repeat(steady[:, None] / len(parts), len(parts), axis=1).astype(float)
        spread[:, len(parts) // 2] += hourly - steady
        minutes = (hours[:, None] * HOUR + parts)[spread > 0]
        return (
            np.append(minutes, activity.minutes[cells]),
            np.append(spread[spread > 0], activity.counts[cells]),
        )

    @cached_property
    def _start_ups(self) -> np.ndarray:
        """The minutes of boots and the like, in which unusually many routine clusters wake."""
        activity = self._activity
        wakes = np.diff(self._keys, prepend=-DAY) > 2 * WINDOW
        wakes &= ~self._subjects.is_problem[activity.rows]
        minutes, counts = np.unique(activity.minutes[wakes], return_counts=True)
        usual = 2 * counts.cumsum() / (minutes + 1 - minutes[:1])
        busy = minutes[
            trends.window_sums(minutes, counts, 2) >= np.maximum(_START_UP_CLUSTERS, 5 * usual)
        ]
        return np.unique(busy[:, None] + np.arange(-1, 2))

    @cached_property
    def _off(self) -> np.ndarray:
        """The times when nothing at all was logged, for unusually long, and then was again."""
        hours, minutes = self._activity.hours, np.unique(self._activity.minutes)
        begins, ends = np.append(hours * HOUR, minutes), np.append(hours * HOUR + 59, minutes)
        gaps = begins[1:] - ends[:-1]
        is_off = gaps > trends.third_longest_before(gaps) + WINDOW
        # A host that comes up has more to say than an error.
        routine = self._activity.minutes[~self._subjects.is_problem[self._activity.rows]]
        is_off &= np.isin(begins[1:], np.append(hours * HOUR, routine))
        return np.column_stack([ends[:-1][is_off], begins[1:][is_off]])

    def _is_replaced(self, row: int, last: int, due: int, period: int) -> bool:
        """Whether its program has gone on in new words, as after a deploy."""
        subjects, born = self._subjects, self._subjects.first[:-1] // 60
        is_young = (born >= last - WINDOW) & (born <= due) & ~subjects.is_problem[:-1]
        is_young &= subjects.programs[:-1] == subjects.programs[row]
        for other in np.flatnonzero(is_young).tolist():
            minutes, _ = self._counts(other)
            beats = len(np.unique(minutes[minutes <= due] // period))
            if beats and beats / ((due - last) // period) >= 0.5 and self._is_like(other, row):
                return True
        return False

    def _is_like(self, row: int, other: int) -> bool:
        """Whether two templates share half their words."""
        ours, theirs = (set(self._snapshot.clusters.templates[r].split()) for r in (row, other))
        return 2 * len(ours & theirs) >= min(len(ours), len(theirs)) - 1


def _persisting(minutes: np.ndarray, counts: np.ndarray, is_error: bool) -> np.ndarray:
    """The minutes by which an error has come in half a long window, or a routine message loops.

    A loop keeps a beat, as somebody at work on the host does not.
    """
    seen = trends.window_sums(minutes, np.ones(len(minutes)), _LONG_WINDOW)
    if is_error or len(minutes) < _BEATS:
        return np.asarray(minutes[seen >= _LONG_WINDOW / 2])
    times, sizes = (sliding_window_view(part, _BEATS) for part in (minutes, counts))
    is_even = (np.ptp(np.diff(times), axis=1) <= 1) & (sizes.max(axis=1) <= 2 * sizes.min(axis=1))
    return np.asarray(times[is_even & (seen[_BEATS - 1 :] >= _BEATS), -1])


def _is_told_as_missing(stop: Finding, lapses: Iterable[Finding]) -> bool:
    """Whether a job was found to lack this step in the same silence."""
    return any(
        lapse.cluster == stop.cluster and stop.time - stop.period < lapse.time <= stop.noticed
        for lapse in lapses
    )


def _add(found: list[Finding], new: Finding) -> None:
    """Unless another on its cluster at that time says as much, as the whole does of its part."""
    for other in found:
        if other.cluster == new.cluster and other.time <= new.end and new.time <= other.end:
            is_same = (other.kind, other.value) == (new.kind, new.value)
            if is_same or (new.is_surge and not other.part):
                return
    found.append(new)


def _unmuted_rows(snapshot: Snapshot) -> np.ndarray:
    """By series. Of a cluster that is muted in part, that part is left out."""
    (_, templates, of_shape), series = snapshot.clusters, snapshot.series
    rows = np.where(series["count"] > 0, snapshot.cluster_of_series, -1)
    for cluster, mutes in read_mutes(snapshot.connection, snapshot.aliases).items():
        row = snapshot.row_of.get(cluster)
        if row is not None and not any(mute.covers(templates[row]) for mute in mutes):
            shapes = snapshot.shapes(np.flatnonzero(of_shape == row).tolist()).items()
            muted = [n for n, shape in shapes if any(mute.covers(shape.display) for mute in mutes)]
            rows[np.isin(series["shape"], muted)] = -1
    return rows

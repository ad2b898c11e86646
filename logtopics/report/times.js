// Times are seconds since 1970, and are shown in the zone in which the report was made.

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080, 43200, 525600].map((n) => n * MINUTE);

const seconds = (iso) => Date.parse(iso) / 1000;
const isoOf = (time) => new Date(time * 1000).toISOString();
const offsetAt = (time) => content.offsets.findLast(([since]) => since <= time)?.[1] ?? 0;
const localTime = (time, length = 16) =>
  isoOf(time + offsetAt(time))
    .slice(0, length)
    .replace("T", " ");
const dayOf = (time) => localTime(time, 10);
const clockOf = (time, length) => localTime(time, length).slice(11);

function zoneAt(time) {
  const offset = offsetAt(time);
  return offset ? `UTC${offset < 0 ? "−" : "+"}${isoOf(Math.abs(offset)).slice(11, 16)}` : "UTC";
}

function periodText(since, until) {
  if (localTime(since) === localTime(until)) return localTime(since);
  return `${localTime(since)} to ${dayOf(since) === dayOf(until) ? clockOf(until) : localTime(until)}`;
}

function lengthText(length) {
  const [unit, name] = [
    [DAY, "d"],
    [HOUR, "h"],
    [MINUTE, "min"],
  ].find(([unit]) => length >= unit) ?? [1, "s"];
  return `${Number((length / unit).toFixed(unit > MINUTE ? 1 : 0))} ${name}`;
}

// Counts are kept in cells, which are wider where the history is old or large.
const spanAt = (time) => content.spans.findLast(([start]) => start <= time) ?? [-Infinity, MINUTE];

function cellStart(time) {
  const [start, step] = spanAt(time);
  return Math.max(start, Math.floor(time / step) * step);
}

function cellEnd(time) {
  const [[, step], next] = [spanAt(time - 1), content.spans.find(([start]) => start >= time)];
  return Math.min(next?.[0] ?? Infinity, Math.ceil(time / step) * step);
}

const stepFor = (length, most, least = 0) =>
  STEPS.find((step) => step >= least && step * most >= length) ?? STEPS.at(-1);

// Multiples of a step in local time, from `since` or before to `until` or after.
function roundTimes(since, until, step) {
  const first = Math.floor((since + offsetAt(since)) / step) * step - offsetAt(since);
  const times = Array.from({ length: Math.ceil((until - first) / step) + 1 }, (_, n) => first + n * step);
  return step > HOUR ? times.map((time) => time + offsetAt(since) - offsetAt(time)) : times;
}

// What the clocks in a time zone read, by the platform's time-zone data. A reading is given as the epoch milliseconds
// at which clocks in UTC read the same, so that its days all have 24 hours.

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

const PARTS = ['year', 'month', 'day', 'hour', 'minute'] as const;

/** Making a format takes far longer than using one. */
const formats = new Map<string, Intl.DateTimeFormat>();

function formatFor(timeZone: string): Intl.DateTimeFormat {
  const key = timeZone.toLowerCase();
  const numeric = Object.fromEntries(PARTS.map((part) => [part, 'numeric']));
  const format = formats.get(key) ?? new Intl.DateTimeFormat('en-US', { ...numeric, hourCycle: 'h23', timeZone });
  formats.set(key, format);
  return format;
}

/** Abbreviations are refused, because the platform takes `BST` for Bangladesh and keeps no summer time in `EST`. */
export function isTimeZone(name: string): boolean {
  try {
    return (name === 'UTC' || name.includes('/')) && Boolean(formatFor(name));
  } catch {
    return false;
  }
}

export function readingAt(time: number, timeZone: string): number {
  const parts = formatFor(timeZone).formatToParts(time);
  const [year, month, day, hour, minute] = PARTS.map((part) => Number(parts.find(({ type }) => type === part)?.value));
  return Date.UTC(year, month - 1, day, hour, minute) + (time % MINUTE);
}

/** The reading that a text such as `2027-03-28T09:00` names, or NaN if the calendar has none such. */
export function parseReading(text: string): number {
  const reading = Date.parse(`${text}:00Z`);
  // JavaScript takes the 30th of February for a day in March.
  return !Number.isNaN(reading) && formatReading(reading) === text ? reading : NaN;
}

export function formatReading(reading: number): string {
  return new Date(reading).toISOString().slice(0, 16);
}

/**
 * The time at which the clocks reach a later reading. If they are set forward or back on the way, it is a time no later
 * than that change, from which the caller has to look again.
 */
export function advanceTo(reading: number, time: number, timeZone: string): number {
  const offsetAt = (at: number) => readingAt(at, timeZone) - at;
  const offset = offsetAt(time);
  const minute = time - (time % MINUTE);
  let minutes = (reading - offset - minute) / MINUTE;
  while (minutes > 1 && offsetAt(minute + minutes * MINUTE) !== offset) minutes = Math.ceil(minutes / 2);
  return minute + minutes * MINUTE;
}

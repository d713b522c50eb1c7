// Whether the windows and the dated freezes let a release go on, and when that changes. Each holds whenever the clocks
// of its time zone read a time within it, so an hour that they skip never comes, and one that they repeat comes twice.
import { advanceTo, DAY, MINUTE, parseReading, readingAt } from '../../core/wall-clock';
import { type FreezeSpec, type GuardrailsSpec, WEEKDAYS, type WindowSpec } from '../api/guardrails';

/** Far more edges than the longest lists of windows and freezes have before an opening. */
const MAX_EDGES = 5000;

/** A window or a freeze at one time. */
interface Span {
  readonly holds: boolean;
  /** A later time, before which that does not change. */
  readonly until: number;
}

export interface Calendar {
  readonly isOpen: boolean;
  /** The freeze that closes it, if one does. */
  readonly freeze?: FreezeSpec;
  /** When to look again, in epoch milliseconds. Nothing changes before. */
  readonly recheckAt: number;
}

export function calendarAt({ windows = [], freezes = [] }: GuardrailsSpec, time: number): Calendar {
  const frozen = freezes.map((freeze) => ({ freeze, ...freezeAt(freeze, time) }));
  const current = frozen.find(({ holds }) => holds);
  if (current) return { isOpen: false, freeze: current.freeze, recheckAt: current.until };
  const open = windows.map((window) => windowAt(window, time));
  const isOpen = open.length === 0 || open.some(({ holds }) => holds);
  return { isOpen, recheckAt: Math.min(...[...frozen, ...open].map(({ until }) => until)) };
}

/** The first time from this one on that is within a window and within no freeze. */
export function nextOpening(guardrails: GuardrailsSpec, from: number): number | undefined {
  for (let time = from, edges = 0; edges < MAX_EDGES; edges++) {
    const { isOpen, recheckAt } = calendarAt(guardrails, time);
    if (isOpen) return time;
    time = recheckAt;
  }
  return undefined;
}

function windowAt({ days, start, end, timeZone }: WindowSpec, time: number): Span {
  const reading = readingAt(time, timeZone);
  const today = reading - (reading % DAY);
  const closes = sinceMidnight(end) + (end < start ? DAY : 0);
  const spans = [today - DAY, today]
    .filter((day) => days.includes(WEEKDAYS[new Date(day).getUTCDay()]))
    .map((day) => [day + sinceMidnight(start), day + closes]);
  const edge = Math.min(today + DAY, ...spans.flat().filter((each) => each > reading));
  const holds = spans.some(([from, to]) => from <= reading && reading < to);
  return { holds, until: advanceTo(edge, time, timeZone) };
}

function freezeAt({ start, end, timeZone }: FreezeSpec, time: number): Span {
  const [from, to] = [start, end].map(parseReading);
  // No time zone is a day away from UTC, so a freeze that is far off costs no look at the clocks.
  if (time < from - DAY) return { holds: false, until: from - DAY };
  if (time > to + DAY) return { holds: false, until: Infinity };
  const reading = readingAt(time, timeZone);
  const edge = [from, to].find((each) => each > reading) ?? reading - (reading % DAY) + DAY;
  return { holds: from <= reading && reading < to, until: advanceTo(edge, time, timeZone) };
}

function sinceMidnight(timeOfDay: string): number {
  const [hours, minutes] = timeOfDay.split(':').map(Number);
  return (hours * 60 + minutes) * MINUTE;
}

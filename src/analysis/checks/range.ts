// What the checks on a value of the user's own share: a range, and how many readings may miss it.
import { MAX_SECONDS, type Problem, whole } from '../../core/problems';
import { seconds, text, whole as wholeNumber } from '../../core/schema';
import { timestamp } from '../../core/time';
import { type CheckContext, type Measurement, nextLook, show } from '../context';
import type { Reply, Values } from '../queries';
import type { RangeSpec } from '../spec';

/** A text that the value must equal takes the place of the range. */
type Spec = RangeSpec & { readonly equals?: string };

export const RANGE_DEFAULTS = { failureLimit: 2, intervalSeconds: 15 } as const;
const MAX_SHOWN_LENGTH = 100;

export const RANGE_SCHEMA = {
  min: text('The lowest value that passes.', { maxLength: 32 }),
  max: text('The highest value that passes.', { maxLength: 32 }),
  failureLimit: wholeNumber('How many readings of one release may fail.'),
  intervalSeconds: seconds('How often it is read.', { minimum: 1 }),
};

export function rangeProblems(spec: Spec, of: string): Problem[] {
  const {
    min,
    max,
    equals,
    failureLimit = RANGE_DEFAULTS.failureLimit,
    intervalSeconds = RANGE_DEFAULTS.intervalSeconds,
  } = spec;
  const bounds = [min, max].filter((bound) => bound !== undefined);
  const isNumber = (bound: string) => bound.trim() !== '' && Number.isFinite(Number(bound));
  return [
    ...bounds.map((bound) => !isNumber(bound) && `the bound ${bound} ${of} is not a finite number`),
    bounds.length === 0 && equals === undefined && `the range ${of} has no bound, so it could never fail`,
    bounds.length > 0 && equals !== undefined && `the value ${of} is compared both with a range and with a text`,
    Number(min) > Number(max) && `the range ${of} is empty: ${min} is above ${max}`,
    whole(`the failure limit ${of}`, failureLimit, 0, 1000),
    whole(`the interval ${of} in seconds`, intervalSeconds, 1, MAX_SECONDS),
  ];
}

export function describeRange({ min, max, equals }: Spec): string {
  if (equals !== undefined) return JSON.stringify(equals);
  return min === undefined ? `at most ${max}` : max === undefined ? `at least ${min}` : `from ${min} to ${max}`;
}

/** When to read the value next, given when it was last read. */
export function pace(spec: Spec, context: CheckContext, since: number): (last?: number) => number {
  return (last = since) => nextLook(last, (spec.intervalSeconds ?? RANGE_DEFAULTS.intervalSeconds) * 1000, context);
}

export function judgeValues(spec: Spec, { state }: CheckContext, reply?: Reply<Values>): Measurement {
  const { equals, failureLimit = RANGE_DEFAULTS.failureLimit, intervalSeconds = RANGE_DEFAULTS.intervalSeconds } = spec;
  if (!reply) return { state };
  const { at } = reply;
  if (!reply.value) return { state, at, status: { verdict: 'SourceError', message: reply.error } };
  const values = reply.value.values.filter((value) => !Number.isNaN(value));
  if (values.length === 0) {
    return { state, at, status: { verdict: 'NoData', message: 'the source has no value, or NaN' } };
  }
  if (equals === undefined && values.some((value) => typeof value !== 'number')) {
    return { state, at, status: { verdict: 'SourceError', message: 'the value is not a number' } };
  }

  const outlier = values.find((value) => !passes(spec, value));
  const shown = outlier ?? values[0];
  const value = typeof shown === 'number' ? show(shown) : JSON.stringify(shown.slice(0, MAX_SHOWN_LENGTH));
  const message = `${values.length > 1 ? `one of ${values.length} values` : 'the value'} is ${value}`;
  if (outlier === undefined) return { state, at, status: { verdict: 'Pass', value, message } };

  // Readings that follow each other closely, at a step's end or after a restart, most likely show the same data.
  const counts = state.failedAt === undefined || at >= Date.parse(state.failedAt) + intervalSeconds * 1000;
  const failures = (state.failures ?? 0) + Number(counts);
  const status =
    failures > failureLimit
      ? { verdict: 'Fail' as const, value, message }
      : {
          verdict: 'NoData' as const,
          value,
          message: `${message}; that is ${failures} of ${failureLimit} failures allowed`,
        };
  return { state: counts ? { ...state, failures, failedAt: timestamp(at) } : state, at, status };
}

function passes({ min = '-Infinity', max = 'Infinity', equals }: Spec, value: number | string): boolean {
  return equals === undefined ? Number(value) >= Number(min) && Number(value) <= Number(max) : `${value}` === equals;
}

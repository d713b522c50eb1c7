// Tests of one value of a request, and the words for a miss.
import { quote } from '../core/findings';
import { hasSegments } from '../rules/views/api-matches';
import { matches } from './regex';

export interface Text {
  readonly kind: 'exact' | 'prefix' | 'segments' | 'regex' | 'present';
  readonly value: string;
}

export function holds({ kind, value }: Text, actual: string | undefined): boolean {
  if (actual === undefined) return false;
  if (kind === 'regex') return matches(value, actual);
  if (kind === 'segments') return hasSegments(actual, value);
  return kind === 'present' || (kind === 'exact' ? actual === value : actual.startsWith(value));
}

const VERBS = {
  exact: 'is not',
  present: 'is not',
  prefix: 'does not start with',
  segments: 'is not at or under',
  regex: 'is not wholly matched by',
};

export function unmet(what: string, actual: string | undefined, { kind, value }: Text): string {
  return actual === undefined
    ? `${what} is missing`
    : `${what} is ${quote(actual)}, which ${VERBS[kind]} ${quote(value)}`;
}

/** Why a value fails a test, if there is one and it does. */
export function miss(what: string, actual: string | undefined, text: Text | undefined): string | undefined {
  return !text || holds(text, actual) ? undefined : unmet(what, actual, text);
}

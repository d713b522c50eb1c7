// Compares the conditions of two matches.
import { coversText } from '../../core/text-match';
import type { Condition } from './route';

/** Whether both test the same part of a request. */
export function sameSubject(a: Condition, b: Condition): boolean {
  if (a.part !== b.part) return false;
  return a.part === 'header' ? a.name.toLowerCase() === b.name.toLowerCase() : a.name === b.name;
}

/** Whether a request that meets all of `narrow` is sure to meet `wide`. Where that is unsure, the answer is no. */
export function isImpliedBy(wide: Condition, narrow: readonly Condition[]): boolean {
  return narrow.some((other) => {
    if (!sameSubject(wide, other) || Boolean(wide.negated) !== Boolean(other.negated)) return false;
    if (!wide.negated) return coversText(wide.text, other.text);
    return wide.text.kind === other.text.kind && wide.text.value === other.text.value;
  });
}

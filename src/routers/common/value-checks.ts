// Checks of single fields that the rules of several routers share.
import { describeField, quote } from '../../core/findings';
import { type Field, groupBy } from '../../core/manifests';
import type { Violation } from './rule';

/** A field that is left out passes. */
export function wholeNumber(at: Field, min: number, max: number): Violation[] {
  const { present, number = NaN } = at;
  if (!present || (Number.isInteger(number) && number >= min && number <= max)) return [];
  return [{ at, message: `${at.key} is ${quote(at.value)}`, fix: `use a whole number from ${min} to ${max}` }];
}

export function requiredNumber(at: Field, min: number, max: number): Violation[] {
  if (at.present) return wholeNumber(at, min, max);
  return [{ at, message: `${at.key} is missing`, fix: `use a whole number from ${min} to ${max}` }];
}

/** At most one of these fields may be set. */
export function exclusive(holder: Field, ...keys: string[]): Violation[] {
  const [first, second] = holder.pick(...keys).filter(({ filled }) => filled);
  if (!second) return [];
  return [{ at: second, message: `${first.key} and ${second.key} exclude each other`, fix: 'keep one of them' }];
}

export function needsOneOf(at: Field, ...keys: string[]): Violation[] {
  if (at.pick(...keys).some(({ filled }) => filled)) return [];
  const name = typeof at.key === 'string' ? at.key : describeField(at.path.slice(-2));
  return [{ at, message: `${name} is incomplete`, fix: `set ${keys.join(' or ')}` }];
}

/** The fields that have the value of an earlier one. */
export function repeats(fields: readonly Field[]): Violation[] {
  const present = fields.filter((field) => field.present);
  return [...groupBy(present, ({ value }) => quote(value)).values()]
    .flatMap((group) => group.slice(1))
    .map((at) => ({ at, message: `${quote(at.value)} is listed twice`, fix: 'rename or remove one' }));
}

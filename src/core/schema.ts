// A few words for writing OpenAPI schemas that the compiler holds to the TypeScript types: a field that is added to one
// and not to the other does not compile.
import { DECIMAL_PATTERN, MAX_SECONDS } from './problems';

export interface Schema {
  readonly [keyword: string]: unknown;
}

type RequiredKeys<T> = { [K in keyof T]-?: undefined extends T[K] ? never : K }[keyof T];

export function object<T>(
  description: string,
  properties: Record<keyof T, Schema>,
  required: readonly RequiredKeys<T>[] = [],
): Schema {
  return { type: 'object', description, properties, ...(required.length > 0 && { required }) };
}

export const list = (description: string, items: Schema, more: Schema = {}): Schema => ({
  type: 'array',
  description,
  items,
  ...more,
});
export const text = (description: string, more: Schema = {}): Schema => ({ type: 'string', description, ...more });
export const time = (description: string): Schema => text(description, { format: 'date-time' });
export const oneOf = (description: string, values: readonly string[]): Schema => text(description, { enum: values });
export const flag = (description: string): Schema => ({ type: 'boolean', description });
export const whole = (description: string, more: Schema = {}): Schema => ({
  type: 'integer',
  description,
  minimum: 0,
  ...more,
});
export const seconds = (description: string, more: Schema = {}): Schema =>
  whole(description, { maximum: MAX_SECONDS, ...more });
export const decimal = (description: string): Schema => text(description, { pattern: DECIMAL_PATTERN });
/** For status alone. A spec holds no floats, because tools round them differently and then see a change. */
export const real = (description: string): Schema => ({ type: 'number', description });

// The tests that the parts of a spec share. Each gives a sentence for the spec's author, or false.
export type Problem = string | false;

/** Thirty days. It keeps every time within what a timestamp and a timer can hold. */
export const MAX_SECONDS = 30 * 24 * 3600;
export const DECIMAL_PATTERN = '^[0-9]{1,3}(\\.[0-9]{1,6})?$';
export const DECIMAL = new RegExp(DECIMAL_PATTERN);

export function whole(what: string, value: number, min: number, max: number): Problem {
  const valid = Number.isInteger(value) && value >= min && value <= max;
  return !valid && `${what} is ${value}; it must be a whole number from ${min} to ${max}`;
}

export function percent(what: string, value: string): Problem {
  const valid = DECIMAL.test(value) && Number(value) > 0 && Number(value) <= 100;
  return !valid && `${what} is ${value}; it must be above 0 and at most 100, with up to six decimals`;
}

export function repeatedNames(what: string, items: readonly { readonly name: string }[]): Problem[] {
  const names = items.map(({ name }) => name);
  return names.map((name, i) => names.indexOf(name) < i && `two ${what} are named ${JSON.stringify(name)}`);
}

export function ratio(what: string, value: string): Problem {
  const valid = DECIMAL.test(value) && Number(value) >= 1;
  return !valid && `${what} is ${value}; it must be from 1 to 999, with up to six decimals`;
}

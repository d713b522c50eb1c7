// The syntax of HTTP headers, and of the variables that Envoy reads in their values.

/** What a header's name or a method may be. */
export const TOKEN = /^[-!#$%&'*+.^_`|~0-9A-Za-z]+$/;

export const isAuthority = (name: string): boolean => /^(host|:authority)$/i.test(name);

// Envoy reads %NAME%, %NAME(argument)% and %NAME(["a", "b"])% in a header's value.
const TEXT = String.raw`(?:\\.|[^\\)"])*`;
const ARGUMENTS = String.raw`\(\s*(?:\[\s*"|[^[\s])${TEXT}(?:"\s*,\s*"${TEXT})*(?:"\s*\]\s*)?\)\s*`;
const VARIABLE = new RegExp(`%%|%[^%(]*(?:${ARGUMENTS})?%`, 'g');

export function hasStrayPercent(value: string): boolean {
  return value.replace(VARIABLE, '').includes('%');
}

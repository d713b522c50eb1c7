// A test of one text, such as a path or a header's value: whether a text passes it, and how two tests relate.
import { escapeRegex, literalStart, matchesWhole } from './re2';
import { textMatchedByBoth } from './regex-overlap';

/** A regex is RE2 and covers the whole value. */
export interface TextMatch {
  readonly kind: 'exact' | 'prefix' | 'regex';
  readonly value: string;
}

/**
 * A test as a route API may write it. `segments` is a prefix of whole path segments, without its last slash.
 * `present` takes any value.
 */
export type AnyTextMatch = TextMatch | { readonly kind: 'segments' | 'present'; readonly value: string };

export function matchesText({ kind, value }: AnyTextMatch, text: string): boolean {
  switch (kind) {
    case 'exact':
      return text === value;
    case 'prefix':
      return text.startsWith(value);
    case 'segments':
      return text === value || text.startsWith(`${value}/`);
    case 'regex':
      return matchesWhole(value, text);
    case 'present':
      return true;
  }
}

/** Text with which everything that it matches starts. */
export function startOf({ kind, value }: AnyTextMatch): string {
  if (kind === 'present') return '';
  return kind === 'regex' ? literalStart(value).text : value;
}

/** Whether `wide` matches all that `narrow` does. Where that is unsure, the answer is no. */
export function coversText(wide: AnyTextMatch, narrow: AnyTextMatch): boolean {
  if (wide.kind === 'present') return true;
  if (narrow.kind === 'exact') return matchesText(wide, narrow.value);
  if (wide.kind === 'prefix') return startOf(narrow).startsWith(wide.value);
  if (wide.kind === 'segments') {
    return narrow.kind === 'segments' ? matchesText(wide, narrow.value) : startOf(narrow).startsWith(`${wide.value}/`);
  }
  return wide.kind === narrow.kind && wide.value === narrow.value;
}

/** A text that both match, if there is one. */
export function commonText(a: TextMatch, b: TextMatch): string | undefined {
  if (a.kind === 'exact') return matchesText(b, a.value) ? a.value : undefined;
  if (b.kind === 'exact') return commonText(b, a);
  if (a.kind === 'prefix' && b.kind === 'prefix') {
    return [a.value, b.value].find((text) => matchesText(a, text) && matchesText(b, text));
  }
  return textMatchedByBoth(regexOf(a), regexOf(b));
}

/** A regex that matches the same whole values. */
export function regexOf({ kind, value }: TextMatch): string {
  if (kind === 'regex') return value;
  return kind === 'prefix' ? `${escapeRegex(value)}.*` : escapeRegex(value);
}

/** The exact or prefix match that a regex such as `/a` or `/a.*` amounts to. Any other match stays as it is. */
export function simplified(match: AnyTextMatch): AnyTextMatch {
  if (match.kind !== 'regex' || match.value === '') return match;
  const { text, rest } = literalStart(match.value);
  if (rest === '' || rest === '$') return { kind: 'exact', value: text };
  return /^(\.\*|\(\.\*\))\$?$/.test(rest) ? { kind: 'prefix', value: text } : match;
}

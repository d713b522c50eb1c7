// The regexes of routes are RE2, which JavaScript's own are no stand-in for.
import { RE2JS } from 're2js';

const MAX_BYTES = 1024;
const MAX_CACHED = 10_000;

/** Letters and common classes, each repeated or not. Most regexes are such, and are valid without being compiled. */
const SIMPLE = /^\^?(?:(?:[\w/.:=-]|\\[./dw]|\[\^?(?:a-z|A-Z|0-9|[_/.])+-?\])[*+?]?)+\$?$/;

/** Captures the start of a named group, and steps over quoted text, escapes and classes that only look like one. */
const NAMED_GROUP = /\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(\(\?P?<\w+)>/gs;

const compiled = new Map<string, RE2JS | string>();

/** The compiled regex, or why it does not compile. */
function compile(regex: string): RE2JS | string {
  let result = compiled.get(regex);
  if (result !== undefined) return result;
  try {
    // Go lets two groups share a name, and re2js does not.
    let group = 0;
    result = RE2JS.compile(regex.replace(NAMED_GROUP, (all, start) => (start ? `${start}_${group++}>` : all)));
  } catch (error) {
    result = (error as Error).message.replace(/^error parsing regexp: /, '').split(': `')[0];
  }
  if (compiled.size >= MAX_CACHED) compiled.clear();
  compiled.set(regex, result);
  return result;
}

/** Why Istio refuses a regex, if it does. */
export function regexProblem(regex: string): string | undefined {
  const bytes = Buffer.byteLength(regex);
  if (bytes === 0) return 'it is empty';
  if (bytes > MAX_BYTES) return `it has ${bytes} bytes, and Istio takes at most ${MAX_BYTES}`;
  if (SIMPLE.test(regex)) return undefined;
  const result = compile(regex);
  return typeof result === 'string' ? result : undefined;
}

/** Whether a regex matches the whole value, as Envoy demands. An invalid one matches nothing. */
export function matchesWhole(regex: string, value: string): boolean {
  const result = compile(regex);
  return typeof result !== 'string' && result.testExact(value);
}

/** RE2's global replacement, in which `\1` is a group and `$` is plain text. An invalid regex replaces nothing. */
export function replaceAll(regex: string, text: string, substitution: string): string {
  const pattern = compile(regex);
  if (typeof pattern === 'string') return text;
  const matcher = pattern.matcher(text);
  const group = (_: string, escaped: string) => (escaped === '\\' ? escaped : (matcher.group(Number(escaped)) ?? ''));
  let result = '';
  let end: number | undefined;
  while (matcher.find()) {
    // RE2 takes no empty match that touches the previous one.
    if (matcher.end() === end) continue;
    result += text.slice(end, matcher.start()) + substitution.replace(/\\([\d\\])/g, group);
    end = matcher.end();
  }
  return result + text.slice(end);
}

/** Text with which every match starts, and the rest of the regex. The text may be shorter than it could be. */
export function literalStart(regex: string): { text: string; rest: string } {
  let depth = 0;
  for (const token of regex.match(/\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|[()|]/gs) ?? []) {
    if (token === '(') depth++;
    if (token === ')') depth--;
    if (token === '\\Q' || (token === '|' && depth === 0)) return { text: '', rest: regex };
  }
  const [start, literal] = /^\^?((?:(?:\\[^\w\s]|[^\\.*+?()[\]{}|^$])(?![*+?{]))*)/u.exec(regex) ?? ['', ''];
  return { text: literal.replace(/\\(.)/g, '$1'), rest: regex.slice(start.length) };
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&');
}

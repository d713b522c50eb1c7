import { RE2JS } from 're2js';
import { quote } from '../core/findings';
import { matchesWhole, regexProblem } from '../core/re2';

/** A proxy never gets such a regex, so no answer about it would be true. */
function checked(pattern: string): string {
  const problem = regexProblem(pattern);
  if (problem) throw new Error(`cannot trace through the regex ${quote(pattern)}, which Istio refuses: ${problem}`);
  return pattern;
}

export const matches = (pattern: string, text: string): boolean => matchesWhole(checked(pattern), text);

/** RE2's global replacement, in which `\1` is a group and `$` is plain text. */
export function replaceAll(pattern: string, text: string, substitution: string): string {
  const matcher = RE2JS.compile(checked(pattern)).matcher(text);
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

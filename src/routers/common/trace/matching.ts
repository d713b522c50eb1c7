// Tries a request against a route's matches, and says in words why it fails those that it does.
import { quote } from '../../../core/findings';
import type { Field } from '../../../core/manifests';
import { regexProblem } from '../../../core/re2';
import { type AnyTextMatch, matchesText } from '../../../core/text-match';
import type { Condition } from '../route';
import { Untraceable } from './call';
import type { Action, Arrival, RuleRef, Skip, Trace } from './model';

const VERBS = {
  exact: 'is not',
  present: 'is not',
  prefix: 'does not start with',
  segments: 'is not at or under',
  regex: 'is not wholly matched by',
};

/** A proxy never gets an invalid regex, so no answer about one would be true. */
export function validRegex(regex: string): string {
  const problem = regexProblem(regex);
  if (!problem) return regex;
  throw new Untraceable(`cannot trace through the regex ${quote(regex)}, which Istio refuses: ${problem}`);
}

/** A value that the request lacks passes no test. */
export function passes(text: AnyTextMatch, actual: string | undefined): boolean {
  if (actual === undefined) return false;
  if (text.kind === 'regex') validRegex(text.value);
  return matchesText(text, actual);
}

/** Why a value fails a test, if it does. `what` names the value. */
export function textMismatch(what: string, actual: string | undefined, text: AnyTextMatch): string | undefined {
  if (actual === undefined) return `${what} is missing`;
  if (passes(text, actual)) return undefined;
  return `${what} is ${quote(actual)}, which ${VERBS[text.kind]} ${quote(text.value)}`;
}

/** Why a request fails the first of these conditions that it fails, if there is one. */
export function requestMismatch(conditions: readonly Condition[], call: Arrival): string | undefined {
  for (const condition of conditions) {
    const mismatch = conditionMismatch(condition, call);
    if (mismatch) return mismatch;
  }
  return undefined;
}

function conditionMismatch(condition: Condition, call: Arrival): string | undefined {
  const { text, negated } = condition;
  const [what, actual] = testedValue(condition, call);
  if (!negated) return textMismatch(what, actual, text);
  // Istio has Envoy read a missing header as empty, unless the test is whether it is there.
  const value = actual ?? (text.kind === 'present' ? undefined : '');
  return passes(text, value) ? `${what} is ${quote(value)}, which the rule excludes` : undefined;
}

/** The words for the part of the request that a condition tests, and its value. */
function testedValue({ part, name }: Condition, call: Arrival): [string, string | undefined] {
  if (part === 'header') return [`the header ${quote(name)}`, headerValue(call, name)];
  if (part === 'query') return [`the query parameter ${quote(name)}`, queryValue(call, name)];
  return [`the ${part}`, call[part]];
}

function headerValue({ headers, method, scheme, authority, path, query }: Arrival, name: string): string | undefined {
  const pseudoHeaders = new Map([
    [':method', method],
    [':scheme', scheme],
    [':authority', authority],
    [':path', path + query],
  ]);
  return pseudoHeaders.get(name) ?? headers.get(name.toLowerCase());
}

/** The first value of a query parameter. Proxies compare it as it was sent, without decoding. */
function queryValue({ query }: Arrival, name: string): string | undefined {
  const pairs = query.slice(1).split('&');
  return pairs.find((pair) => pair.split('=')[0] === name)?.slice(name.length + 1);
}

/** One match of a rule, as a proxy tries it. */
export interface Candidate {
  /** The same object for all matches of one rule. */
  readonly rule: { readonly at: Field; readonly name?: string };
  /** Why the request does not take it, if it does not. */
  mismatch(): string | undefined;
  act(): Action;
}

/** Follows the first candidate that takes the request, and lists the rules that were passed over. */
export function followFirst(candidates: readonly Candidate[]): Trace {
  const reasons = new Map<Candidate['rule'], Set<string>>();
  const skipped = (): Skip[] =>
    [...reasons].map(([{ at, name }, all]) => ({ rule: ruleRef(at, name), reason: [...all].join('; ') }));
  for (const { rule, mismatch, act } of candidates) {
    const reason = mismatch();
    if (reason === undefined) {
      reasons.delete(rule);
      return { ...act(), rule: ruleRef(rule.at, rule.name), skipped: skipped() };
    }
    reasons.set(rule, (reasons.get(rule) ?? new Set<string>()).add(reason));
  }
  const reason = 'the host has rules, and none matches';
  return { outcome: 'no-route', reason, status: 404, skipped: skipped(), destinations: [] };
}

export function ruleRef({ entry, path }: Field, name?: string): RuleRef {
  return { place: entry.place, object: `${entry.kind}/${entry.name}`, field: path, name };
}

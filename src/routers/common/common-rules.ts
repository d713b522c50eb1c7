// The faults that routes of several APIs can have. Each is judged and worded here once, and a router says where to
// look for it in its own objects.
import { quote } from '../../core/findings';
import { cached, type Field, type ManifestSet } from '../../core/manifests';
import { literalStart, regexProblem } from '../../core/re2';
import type { Condition, Target } from './route';
import type { Rule, Violation } from './rule';

type Finder<T> = (manifests: ManifestSet) => Iterable<T>;

export function invalidRegexRule(regexesIn: Finder<Field>): Rule {
  return {
    id: 'invalid-regex',
    severity: 'error',
    rejectedByIstio: true,
    *check(manifests) {
      for (const at of regexesIn(manifests)) {
        const problem = regexProblem(at.text ?? '');
        if (!problem) continue;
        const shown = at.text && at.text.length > 80 ? `${at.text.slice(0, 80)}...` : at.value;
        yield {
          at,
          message: `regex ${quote(shown)} is invalid: ${problem}`,
          fix: 'write a short RE2 regex, without lookaround or backreferences',
        };
      }
    },
  };
}

/** `regexKey` names the field of a condition that holds its regex. */
export function partialRegexRule(conditionsIn: Finder<Condition>, regexKey: string): Rule {
  return {
    id: 'partial-regex',
    severity: 'warning',
    *check(manifests) {
      for (const condition of conditionsIn(manifests)) {
        if (condition.text.kind !== 'regex') continue;
        const at = condition.at.at(regexKey);
        const fix = at.text && !regexProblem(at.text) && partialRegexFix(at.text, condition.part === 'path');
        if (!fix) continue;
        const message = `a regex must match the whole value, so ${quote(at.value)} matches less than it seems to`;
        yield { at, message, fix };
      }
    },
  };
}

function partialRegexFix(regex: string, isPath: boolean): string | undefined {
  const { text, rest } = literalStart(regex);
  const closed = /(\$|\\z|\.[*+])[)?]*$/.test(regex);
  if (isPath && regex.endsWith('/*')) return 'write ".*" for any text; "/*" means any number of slashes';
  if (!closed && (regex.startsWith('^') || (isPath && rest === '' && text.length > 1 && text.endsWith('/')))) {
    return 'end it with ".*" to match a prefix, or with "$" if it is meant so';
  }
  const suffixOnly = !isPath && text !== '' && !regex.startsWith('^') && /[^\\]\$$/.test(regex);
  return suffixOnly ? 'start it with ".*" to match a suffix, or with "^" if it is meant so' : undefined;
}

export interface DeadMatch {
  readonly at: Field;
  readonly cause: string;
}

/** A route's rule with matches that no request can reach. */
export interface DeadMatches {
  readonly rule: Field;
  readonly matches: readonly DeadMatch[];
  /** Whether the whole rule is lost. */
  readonly whole: boolean;
}

export function unreachableRules(deadMatchesIn: Finder<DeadMatches>): Rule[] {
  const found = cached((manifests: ManifestSet) => [...deadMatchesIn(manifests)]);
  return [
    {
      id: 'unreachable-match',
      severity: 'warning',
      check: (manifests) =>
        found(manifests)
          .flatMap(({ whole, matches }) => (whole ? [] : matches))
          .map(({ at, cause }) => ({ at, message: `this has no effect: ${cause}`, fix: 'move, mend or remove it' })),
    },
    {
      id: 'unreachable-rule',
      severity: 'error',
      check: (manifests) =>
        found(manifests)
          .filter(({ whole }) => whole)
          .map(({ rule, matches }) => ({
            at: rule,
            message: `the rule can never match: ${[...new Set(matches.map(({ cause }) => cause))].join(', and ')}`,
            fix: 'put narrower rules first, mend the match, or remove the rule',
          })),
    },
  ];
}

/** `openListsIn` finds the lists of rules that some request from the mesh falls out of. */
export function noCatchAllRule(openListsIn: Finder<Field>, fix: string): Rule {
  const message = 'a request from the mesh that matches no rule gets a 404';
  return {
    id: 'no-catch-all',
    severity: 'warning',
    check: (manifests) => [...openListsIn(manifests)].map((at) => ({ at, message, fix })),
  };
}

/** A port that a route needs and a Service lacks. */
export interface MissingPort {
  readonly at: Field;
  readonly target: Target;
  readonly port: number;
  /** Those that the Service has. */
  readonly ports: readonly number[];
  /** What follows from it, in words. */
  readonly outcome: string;
  readonly fix?: string;
}

export function missingPortRule(missingIn: Finder<MissingPort>): Rule {
  return {
    id: 'missing-port',
    severity: 'error',
    check: (manifests) =>
      [...missingIn(manifests)].map(({ at, target, port, ports, outcome, fix }) => ({
        at,
        message: `${quote(target.nameAt.value)} has no TCP port ${port}, so ${outcome}`,
        fix: fix ?? `use one of the Service's own ports: ${ports.join(', ')}`,
      })),
  };
}

export const CANARY_BYPASS = { id: 'canary-bypass', severity: 'error' } as const;

export function bypassOf({ at, nameAt }: Target, fix: string): Violation {
  const name = quote(nameAt.value);
  const message = `a mesh routes a request only once, so none that this rule sends to ${name} reaches its canary`;
  return { at, message, fix };
}

// A route in words, as a graph shows it for every API: callers -> hosts -> rules -> backends.
import type { Condition } from './route';

export interface CallerSummary {
  readonly kind: 'gateway' | 'mesh';
  /** A gateway's "namespace/name", or the pods in words. */
  readonly name: string;
}

export interface BackendSummary {
  /** A Service is given as "name.namespace". */
  readonly host: string;
  readonly port?: number;
  readonly subset?: string;
  /** A percentage of the rule's requests. */
  readonly weight: number;
  readonly role?: 'canary' | 'mirror';
}

export interface RuleSummary {
  readonly name?: string;
  /** Alternatives, each a list of conditions that must all hold. An empty one takes everything. */
  readonly matches: readonly (readonly string[])[];
  /** What it does beside forwarding, or instead. */
  readonly effects: readonly string[];
  readonly backends: readonly BackendSummary[];
}

export interface RouteSummary {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly callers: readonly CallerSummary[];
  readonly hosts: readonly string[];
  /** In the order in which they are written. */
  readonly rules: readonly RuleSummary[];
}

export function podsIn(namespace?: string): CallerSummary {
  return { kind: 'mesh', name: namespace ? `pods in ${namespace}` : 'any pod' };
}

/** In few characters, such as `/api/*` or `?page = 2`. */
export function describeCondition(condition: Condition): string {
  if (condition.negated) return `not (${describeCondition({ ...condition, negated: false })})`;
  const { kind, value } = condition.text;
  const subject = subjectOf(condition);
  if (kind === 'present') return `has ${subject ?? 'a path'}`;
  if (kind === 'regex') return `${subject ?? 'path'} ~ ${value}`;
  const pattern = value + { exact: '', prefix: '*', segments: '/**' }[kind];
  return subject ? `${subject} = ${pattern}` : pattern;
}

function subjectOf({ part, name }: Condition): string | undefined {
  if (part === 'path') return undefined;
  if (part === 'query') return `?${name}`;
  return part === 'header' ? name : part;
}

/** The texts among these values. */
export function compact(...texts: (string | false | 0 | undefined)[]): string[] {
  return texts.flatMap((text) => text || []);
}

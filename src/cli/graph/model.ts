// What a graph shows, for every route API: callers -> hosts -> rules -> backends.
import { DOMAIN } from '../../trace/services';

export interface Caller {
  readonly kind: 'gateway' | 'mesh';
  /** A gateway's "namespace/name", or the pods in words. */
  readonly name: string;
}

export interface Backend {
  readonly host: string;
  readonly port?: number;
  readonly subset?: string;
  /** A percentage of the rule's requests. */
  readonly weight: number;
  readonly role?: 'canary' | 'mirror';
}

export interface Rule {
  readonly name?: string;
  /** Alternatives, each a list of conditions that must all hold. An empty one takes everything. */
  readonly matches: readonly (readonly string[])[];
  /** What it does beside forwarding, or instead. */
  readonly effects: readonly string[];
  readonly backends: readonly Backend[];
}

export interface Route {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly callers: readonly Caller[];
  readonly hosts: readonly string[];
  /** As they are written. */
  readonly rules: readonly Rule[];
}

export const podsIn = (namespace?: string): Caller => ({
  kind: 'mesh',
  name: namespace ? `pods in ${namespace}` : 'any pod',
});

/** A Service as "name.namespace". */
export const shortHost = (host: string): string => (host.endsWith(DOMAIN) ? host.slice(0, -DOMAIN.length) : host);

export function inPercent(backends: readonly Backend[]): Backend[] {
  const total = backends.reduce((sum, { weight }) => sum + weight, 0);
  return backends.map((backend) => ({ ...backend, weight: total > 0 ? (backend.weight * 100) / total : 0 }));
}

/** A test of a path, or of a named value, in few characters. */
export function condition(
  name: string | undefined,
  { kind, value }: { readonly kind: string; readonly value: string },
): string {
  if (kind === 'present') return `has ${name ?? 'a path'}`;
  if (kind === 'regex') return `${name ?? 'path'} ~ ${value}`;
  const pattern = `${value}${{ prefix: '*', segments: '/**' }[kind] ?? ''}`;
  return name ? `${name} = ${pattern}` : pattern;
}

/** Those of the texts whose field is there. */
export const given = (...texts: (string | false | 0 | undefined)[]): string[] => texts.flatMap((text) => text || []);

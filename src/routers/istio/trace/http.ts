// A proxy's table of HTTP routes for one host, and the walk down it.
import { Entry } from '../../../core/manifests';
import { Arrival, Skip, Trace } from '../../../trace/model';
import { act } from './action';
import { HttpRule, httpRulesOf } from './http-rules';
import { isCatchAll, Match, proxyMiss, requestMiss } from './match';
import { Registry } from './registry';

export interface Row {
  readonly rule: HttpRule;
  readonly match: Match;
  /** Why the proxy never gets this row. */
  readonly absent?: string;
}

export const isDelivered = ({ absent }: Row): boolean => absent === undefined;

export function rowsOf(virtualService: Entry, call: Arrival, registry: Registry): Row[] {
  const rows = httpRulesOf(virtualService, registry).flatMap((rule) =>
    rule.matches.map((match) => ({ rule, match, absent: rule.dropped ?? proxyMiss(match, call, 'http') })),
  );
  const last = rows.findIndex((row) => isDelivered(row) && isCatchAll(row.match));
  return last < 0 ? rows : rows.slice(0, last + 1);
}

export function walk(rows: readonly Row[], call: Arrival, registry: Registry): Trace {
  const misses = new Map<HttpRule, Set<string>>();
  const skipped = (): Skip[] =>
    [...misses].map(([{ ref }, reasons]) => ({ rule: ref, reason: [...reasons].join('; ') }));
  for (const { rule, match, absent } of rows) {
    const miss = absent ?? requestMiss(match, call);
    if (miss === undefined) {
      misses.delete(rule);
      return { ...act(rule, match, call, registry), rule: rule.ref, skipped: skipped() };
    }
    misses.set(rule, (misses.get(rule) ?? new Set<string>()).add(miss));
  }
  return {
    outcome: 'no-route',
    reason: 'the host has rules, and none matches',
    status: 404,
    skipped: skipped(),
    destinations: [],
  };
}

// Callers as sets of proxies: which holds which, and what two have in common.
import { quote } from '../core/findings';
import { Caller, isSet, Labels } from '../routers/traffic/model';
import { isDnsLabel, isLabelValue } from '../routers/traffic/names';
import { Report } from '../routers/traffic/problems';

export const EVERYONE: Caller = {};

function within(some?: Labels, all?: Labels): boolean {
  return !some || Object.entries(some).every(([key, value]) => all?.[key] === value);
}

/** Whether every proxy of `inner` is one of `outer`. */
export function covers(outer: Caller, inner: Caller): boolean {
  return (
    (outer.namespace === undefined || outer.namespace === inner.namespace) &&
    within(outer.labels, inner.podLabels ?? inner.labels)
  );
}

export function sameCallers(a: Caller, b: Caller): boolean {
  return covers(a, b) && covers(b, a);
}

/** The proxies that are in both, if there can be any. */
export function intersect(a: Caller, b: Caller): Caller | undefined {
  if (covers(a, b)) return b;
  if (covers(b, a)) return a;
  const labels = { ...a.labels, ...b.labels };
  const possible =
    (a.namespace ?? b.namespace) === (b.namespace ?? a.namespace) &&
    within(a.labels, labels) &&
    [a, b].every(({ podLabels }) => !podLabels || within(labels, podLabels));
  return possible
    ? { namespace: a.namespace ?? b.namespace, labels, podLabels: a.podLabels ?? b.podLabels }
    : undefined;
}

/** The callers and all their overlaps, each before any that covers it. Undefined if those are more than `limit`. */
export function partition(callers: readonly Caller[], limit: number): Caller[] | undefined {
  const found: Caller[] = [];
  for (const caller of callers) {
    for (const candidate of [caller, ...found.flatMap((other) => intersect(other, caller) ?? [])]) {
      if (!found.some((other) => sameCallers(other, candidate))) found.push(candidate);
    }
    if (found.length > limit) return undefined;
  }
  const depth = new Map(found.map((caller) => [caller, found.filter((other) => covers(other, caller)).length]));
  return found.sort((a, b) => (depth.get(b) ?? 0) - (depth.get(a) ?? 0));
}

export function describeCaller({ namespace, labels }: Caller): string {
  const where = namespace === undefined ? '' : ` in ${quote(namespace)}`;
  const which = isSet(labels) ? ` with the labels ${quote(labels)}` : '';
  return `callers${where}${which}`;
}

export function checkCaller({ namespace, labels }: Caller, report: Report): void {
  if (namespace !== undefined && !isDnsLabel(namespace)) {
    report(
      'invalid-source',
      namespace,
      `${quote(namespace)} cannot name a namespace`,
      'use at most 63 lower-case letters, digits and inner hyphens',
    );
  }
  if (labels && !isSet(labels)) {
    report('invalid-source', labels, 'a source has no labels, so it would match every caller', 'give it at least one');
  }
  const bad = Object.entries(labels ?? {}).find(([, value]) => !isLabelValue(value));
  if (bad) {
    report(
      'invalid-source',
      labels,
      `no pod can have the label ${quote(bad.join('='))}`,
      'use the exact value; there are no wildcards',
    );
  }
}

// The kinds of check. A new one is a file here, an entry in this record, and its settings in `KindSpecs`.
import { type Problem, repeatedNames, whole } from '../../core/problems';
import { flag, object, type Schema, text } from '../../core/schema';
import type { CheckKind } from '../context';
import { type CheckSpec, type KindSpecs, MAX_CHECKS } from '../spec';
import { errorsAgainstStable } from './errors-against-stable';
import { json } from './json';
import { latency } from './latency';
import { latencyAgainstStable } from './latency-against-stable';
import { query } from './query';
import { restarts } from './restarts';
import { successRate } from './success-rate';

const KINDS: { readonly [K in keyof KindSpecs]: CheckKind<KindSpecs[K]> } = {
  successRate,
  latency,
  errorsAgainstStable,
  latencyAgainstStable,
  restarts,
  query,
  json,
};
const NAMES = Object.keys(KINDS) as (keyof KindSpecs)[];

export const RESTARTS: CheckSpec = { name: 'container-restarts', restarts: {} };

/** A valid check's kind, and its settings for that. */
export function kindOf(check: CheckSpec): { readonly kind: CheckKind<unknown>; readonly spec: unknown } {
  const name = NAMES.find((each) => check[each]) as keyof KindSpecs;
  return { kind: KINDS[name], spec: check[name] };
}

/** Whether a check reads the mesh's own counts of HTTP and gRPC requests. */
export function countsRequests(check: CheckSpec): boolean {
  return NAMES.some((name) => check[name] && KINDS[name].reads);
}

export function readsLatencies(check: CheckSpec): boolean {
  return NAMES.some((name) => check[name] && KINDS[name].reads === 'latencies');
}

/** Restarts count whenever any check is on, and decide whenever any check does. */
export function withRestarts(checks: readonly CheckSpec[]): readonly CheckSpec[] {
  if (checks.length === 0 || checks.some((check) => check.restarts)) return checks;
  return [...checks, checks.every(({ advisory }) => advisory) ? { ...RESTARTS, advisory: true } : RESTARTS];
}

export const CHECK_SCHEMA = object<CheckSpec>(
  'A test of the canary. Set exactly one kind.',
  {
    name: text('Its name in status and events.', { minLength: 1, maxLength: 63 }),
    advisory: flag('Whether it is only reported, and never holds or fails a release.'),
    ...(Object.fromEntries(NAMES.map((name) => [name, KINDS[name].schema])) as Record<keyof KindSpecs, Schema>),
  },
  ['name'],
);

export function checkProblems(checks: readonly CheckSpec[]): Problem[] {
  const count = checks.filter((check) => !check.restarts).length;
  return [
    whole('the number of checks', count, 0, MAX_CHECKS),
    ...checks.flatMap(problemsOf),
    ...repeatedNames('checks', withRestarts(checks)),
  ];
}

function problemsOf(check: CheckSpec): Problem[] {
  const name = `check ${JSON.stringify(check.name)}`;
  if (NAMES.filter((each) => check[each]).length !== 1) return [`${name} must set exactly one of ${NAMES.join(', ')}`];
  const { kind, spec } = kindOf(check);
  return [whole(`the length of the name of ${name}`, check.name.length, 1, 63), ...kind.validate(spec, `of ${name}`)];
}

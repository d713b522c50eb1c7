import { quote } from '../../../../core/findings';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../../rules/rule';
import { trafficPolicies } from '../../../../rules/views/policies';
import { httpRoutes } from '../../../../rules/views/routes';

const ROUTE_FIELDS = [
  ['timeout'],
  ['retries', 'perTryTimeout'],
  ['retries', 'backoff'],
  ['fault', 'delay', 'fixedDelay'],
];
const POLICY_FIELDS = [
  ['connectionPool', 'tcp', 'connectTimeout'],
  ['connectionPool', 'tcp', 'maxConnectionDuration'],
  ['connectionPool', 'tcp', 'tcpKeepalive', 'time'],
  ['connectionPool', 'tcp', 'tcpKeepalive', 'interval'],
  ['connectionPool', 'http', 'idleTimeout'],
  ['loadBalancer', 'warmup', 'duration'],
  ['outlierDetection', 'interval'],
  ['outlierDetection', 'baseEjectionTime'],
];
const NANOS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 };
const PART = /(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/g;

export const invalidDuration: Rule = {
  id: 'invalid-duration',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) => [
    ...notWhole(fieldsAt(httpRoutes(manifests), ROUTE_FIELDS), 'ms'),
    ...notWhole(fieldsAt(httpRoutes(manifests), [['corsPolicy', 'maxAge']]), 's'),
    ...notWhole(fieldsAt(trafficPolicies(manifests), POLICY_FIELDS), 'ms'),
    // Zero turns this one off.
    ...notWhole(
      fieldsAt(trafficPolicies(manifests), [['connectionPool', 'tcp', 'idleTimeout']]).filter(
        (at) => !(nanosOf(at) < NANOS.ms),
      ),
      'ms',
    ),
  ],
};

function fieldsAt(holders: readonly Field[], paths: string[][]): Field[] {
  const firstKeys = [...new Set(paths.map(([key]) => key))];
  const relevant = holders.filter((holder) => holder.pick(...firstKeys).length > 0);
  return paths.flatMap((path) => relevant.map((holder) => holder.at(...path)).filter(({ present }) => present));
}

function notWhole(durations: Field[], unit: 'ms' | 's'): Violation[] {
  const isWhole = (nanos: number) => nanos > 0 && nanos % NANOS[unit] === 0;
  return durations
    .filter((at) => !isWhole(nanosOf(at)))
    .map((at) => ({
      at,
      message: `${at.key} is ${quote(at.value)}, but Istio takes only whole ${unit === 'ms' ? 'milliseconds' : 'seconds'}, from 1 ${unit}`,
      fix: 'round it, or leave it out',
    }));
}

function nanosOf({ text }: Field): number {
  if (!text || text.replace(PART, '') !== '') return NaN;
  return [...text.matchAll(PART)].reduce((sum, [, amount, unit]) => sum + Math.round(Number(amount) * NANOS[unit]), 0);
}

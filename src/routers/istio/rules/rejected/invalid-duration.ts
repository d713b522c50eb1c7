import { parseDuration } from '../../../../core/durations';
import { quote } from '../../../../core/findings';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../common/rule';
import { trafficPolicies } from '../../destination-rules';
import { httpRuleFields } from '../../virtual-services';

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
const UNITS = { ms: { millis: 1, name: 'milliseconds' }, s: { millis: 1000, name: 'seconds' } };

export const invalidDuration: Rule = {
  id: 'invalid-duration',
  severity: 'error',
  rejectedByIstio: true,
  check(manifests) {
    const [rules, policies] = [httpRuleFields(manifests), trafficPolicies(manifests)];
    // Zero turns this one off.
    const idleTimeouts = fieldsAt(policies, [['connectionPool', 'tcp', 'idleTimeout']]).filter(
      ({ text }) => (parseDuration(text) ?? Infinity) >= 1,
    );
    return [
      ...notWhole(fieldsAt(rules, ROUTE_FIELDS), 'ms'),
      ...notWhole(fieldsAt(rules, [['corsPolicy', 'maxAge']]), 's'),
      ...notWhole([...fieldsAt(policies, POLICY_FIELDS), ...idleTimeouts], 'ms'),
    ];
  },
};

function fieldsAt(holders: readonly Field[], paths: string[][]): Field[] {
  const firstKeys = [...new Set(paths.map(([key]) => key))];
  const relevant = holders.filter((holder) => holder.pick(...firstKeys).length > 0);
  return paths.flatMap((path) => relevant.map((holder) => holder.at(...path)).filter(({ present }) => present));
}

function notWhole(durations: Field[], unit: keyof typeof UNITS): Violation[] {
  const isWhole = (millis = 0): boolean => millis > 0 && millis % UNITS[unit].millis === 0;
  return durations
    .filter(({ text }) => !isWhole(parseDuration(text)))
    .map((at) => ({
      at,
      message: `${at.key} is ${quote(at.value)}, but Istio takes only whole ${UNITS[unit].name}, from 1 ${unit}`,
      fix: 'round it, or leave it out',
    }));
}

import { quote } from '../../../../core/findings';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../common/rule';
import { exclusive, needsOneOf, repeats, wholeNumber } from '../../../common/value-checks';
import { trafficPolicies } from '../../destination-rules';
import { DESTINATION_RULE } from '../../kinds';
import { INT32, UINT32 } from './syntax';

const BLOCKS = ['connectionPool', 'outlierDetection', 'loadBalancer', 'tls'];
const HTTP_LIMITS = [
  'http1MaxPendingRequests',
  'http2MaxRequests',
  'maxRequestsPerConnection',
  'maxRetries',
  'maxConcurrentStreams',
];
const ERROR_COUNTS = ['consecutive5xxErrors', 'consecutiveGatewayErrors', 'consecutiveLocalOriginFailures'];
const MAX_MAGLEV_SIZE = 5_000_010;

export const invalidTrafficPolicy: Rule = {
  id: 'invalid-traffic-policy',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const policy of trafficPolicies(manifests)) {
      if (policy.key === 'trafficPolicy') {
        yield* needsOneOf(policy, ...BLOCKS, 'portLevelSettings', 'tunnel', 'proxyProtocol', 'retryBudget');
      } else yield* [...needsOneOf(policy, 'port'), ...needsOneOf(policy, ...BLOCKS)];
      yield* exclusive(policy, 'tunnel', 'proxyProtocol');
      for (const block of policy.pick('connectionPool')) yield* pool(block);
      for (const block of policy.pick('outlierDetection')) yield* ejection(block);
      for (const block of policy.pick('loadBalancer')) yield* balancing(block);
    }
    const selectors = manifests.all(DESTINATION_RULE).map(({ spec }) => spec.at('workloadSelector', 'matchLabels'));
    for (const at of selectors.flatMap(({ members }) => members)) {
      if (at.key === '' || `${at.key}${at.text}`.includes('*')) {
        yield { at, message: 'a selector takes no wildcard and no empty name', fix: 'name the label exactly' };
      }
    }
  },
};

function* pool(block: Field): Iterable<Violation> {
  const http = block.at('http');
  yield* needsOneOf(block, 'tcp', 'http');
  for (const at of [...block.at('tcp').pick('maxConnections'), ...http.pick(...HTTP_LIMITS)]) {
    yield* wholeNumber(at, 0, INT32);
  }
  if (http.at('h2UpgradePolicy').value === 'UPGRADE') yield* exclusive(http, 'h2UpgradePolicy', 'useClientProtocol');
}

function* ejection(block: Field): Iterable<Violation> {
  for (const at of block.pick(...ERROR_COUNTS)) yield* wholeNumber(at, 0, UINT32);
  for (const at of block.pick('maxEjectionPercent', 'minHealthPercent')) yield* wholeNumber(at, 0, 100);
  if (block.at('consecutiveLocalOriginFailures').filled) yield* needsOneOf(block, 'splitExternalLocalOriginErrors');
}

function* balancing(block: Field): Iterable<Violation> {
  const hash = block.at('consistentHash');
  yield* exclusive(block, 'simple', 'consistentHash');
  yield* exclusive(hash, 'httpHeaderName', 'httpCookie', 'useSourceIp', 'httpQueryParameterName');
  yield* exclusive(hash, 'minimumRingSize', 'ringHash', 'maglev');
  yield* exclusive(block.at('localityLbSetting'), 'distribute', 'failover');
  for (const cookie of hash.pick('httpCookie')) {
    const attributes = cookie.at('attributes').items;
    yield* [cookie, ...attributes].flatMap((named) => needsOneOf(named, 'name'));
    yield* repeats(attributes.map((attribute) => attribute.at('name')));
  }
  for (const at of hash.pick('maglev').map((maglev) => maglev.at('tableSize'))) {
    if (isTableSize(at.number ?? 0)) continue;
    yield {
      at,
      message: `tableSize is ${quote(at.value)}`,
      fix: `use a prime below ${MAX_MAGLEV_SIZE}, such as 65537`,
    };
  }
  for (const warmup of block.pick('warmup')) {
    yield* needsOneOf(warmup, 'duration');
    const [percent, aggression] = [warmup.at('minimumPercent'), warmup.at('aggression')];
    if ((percent.number ?? 0) > 100) {
      yield { at: percent, message: `minimumPercent is ${percent.number}`, fix: 'use at most 100' };
    }
    if ((aggression.number ?? 1) <= 0) {
      yield { at: aggression, message: `aggression is ${aggression.number}`, fix: 'use a number above 0' };
    }
  }
  for (const at of block.at('localityLbSetting', 'distribute').items.map((share) => share.at('to'))) {
    yield* at.members.flatMap((weight) => wholeNumber(weight, 1, 100));
    const sum = at.members.reduce((total, { number = 0 }) => total + number, 0);
    if (sum !== 100) yield { at, message: `the localities' weights add up to ${sum}`, fix: 'make them add up to 100' };
  }
}

function isTableSize(size: number): boolean {
  if (!Number.isInteger(size) || size < 2 || size > MAX_MAGLEV_SIZE) return false;
  for (let divisor = 2; divisor * divisor <= size; divisor++) if (size % divisor === 0) return false;
  return true;
}

// From the app's per-source policies to what applies on each port of each service.
import { quote } from '../../core/findings';
import {
  Address,
  Backend,
  Callee,
  Caller,
  ConnectionPolicy,
  isSet,
  Port,
  RequestPolicy,
} from '../../routers/traffic/model';
import { serviceKey } from '../../routers/traffic/names';
import { Report, ReportAt, withoutRepeats } from '../../routers/traffic/problems';
import { layerOf } from '../../routers/traffic/protocols';
import { FindService } from '../../routers/traffic/renderer';
import { resolveBackends, serviceOf } from '../backends';
import { checkCaller } from '../callers';
import { checkConsumer, ConsumerScope } from '../consumer-routes';
import { PolicyIntent } from '../intent';

export interface Settings {
  readonly request: RequestPolicy;
  readonly connection: ConnectionPolicy;
  readonly shift?: readonly Backend[];
}

/** One policy, for one of its callers, on one port. */
export interface Clause extends Settings {
  readonly owner: string;
  readonly caller: Caller;
  /** The policy names this port. */
  readonly portOnly: boolean;
}

export interface Policies {
  on(service: Address, port: number): readonly Clause[];
  /** The consumer routes that policies on other apps' services need. */
  readonly consumerScopes: readonly ConsumerScope[];
}

const NONE: readonly Clause[] = [];

export function resolvePolicies(intents: readonly PolicyIntent[], find: FindService, reportAt: ReportAt): Policies {
  const clauses = new Map<string, Clause[]>();
  const consumerScopes: ConsumerScope[] = [];
  for (const intent of intents) {
    const { owner, callers, requestPolicy, connectionPolicy: connection } = intent;
    const report = withoutRepeats(reportAt(owner));
    const service = serviceOf(intent, find);
    check(intent, service, report);
    if (service && !find(service)) {
      const scopes = scopesOf(intent, service, report);
      consumerScopes.push(...scopes);
      if (scopes.length === 0) continue;
    }
    const portOnly = intent.port !== undefined;
    for (const port of service ? portsOf(intent, service, report) : []) {
      const request = layerOf(port.protocol) === 'http' ? requestPolicy : {};
      const shift =
        intent.shift && (portOnly || port.role === 'split')
          ? resolveBackends(intent.shift, find, report, port.port)
          : undefined;
      if (!isSet(request) && !hasSettings(connection) && !shift) continue;
      const key = `${serviceKey(intent.service)}:${port.port}`;
      clauses.set(key, [
        ...(clauses.get(key) ?? []),
        ...callers.map((caller) => ({ owner, caller, portOnly, request, connection, shift })),
      ]);
    }
  }
  return { on: (service, port) => clauses.get(`${serviceKey(service)}:${port}`) ?? NONE, consumerScopes };
}

/** A policy on another app's service needs a route in each caller's namespace. There are none if it cannot work. */
function scopesOf(intent: PolicyIntent, consumed: Callee, report: Report): ConsumerScope[] {
  const { owner, route, callers, connectionPolicy } = intent;
  if (hasSettings(connectionPolicy)) {
    report(
      'invalid-policy',
      connectionPolicy,
      `service ${quote(consumed.name)} belongs to another app, and only that app can set its connection pool, ` +
        'outlier detection, load balancer or TLS mode',
      'keep only timeout, retries and shift, or define the policy in the app of its service',
    );
    return [];
  }
  if (!route || !callers.every(({ namespace }) => checkConsumer(consumed, namespace, route.mesh, report))) return [];
  return callers.map(({ namespace }) => ({ ...route, owner, namespace, consumed }));
}

/** Outlier detection with no field set still switches it on. */
export function hasSettings(policy: ConnectionPolicy): boolean {
  return isSet(policy) || policy.outlierDetection !== undefined;
}

function check(intent: PolicyIntent, service: Callee | undefined, report: Report): void {
  const { service: address, callers, requestPolicy, connectionPolicy, shift } = intent;
  if (!service) {
    report(
      'invalid-policy',
      address,
      `service ${quote(address.name)} is not in this app`,
      'define the policy in the app of its service, or use a ServiceReference',
    );
  }
  if (callers.length === 0) {
    report('invalid-policy', [], 'the policy has no sources', "name its callers, or make it the service's own policy");
  }
  if (!isSet(requestPolicy) && !hasSettings(connectionPolicy) && !shift) {
    report('invalid-policy', {}, 'the policy sets nothing', 'set something, or remove it');
  }
  for (const caller of callers) checkCaller(caller, report);
}

function portsOf({ port: wanted, requestPolicy }: PolicyIntent, { name, ports }: Callee, report: Report): Port[] {
  const routable = ports.filter(({ protocol }) => layerOf(protocol));
  const chosen = routable.filter(({ port, role }) => (wanted === undefined ? role !== 'metrics' : port === wanted));
  if (chosen.length === 0) {
    report(
      'invalid-port',
      wanted,
      `service ${quote(name)} has no TCP port ${wanted === undefined ? 'but for metrics' : quote(wanted)}`,
      `set port to one of ${routable.map((port) => `${port.port} (${port.name})`).join(', ')}`,
    );
  } else if (isSet(requestPolicy) && !chosen.some(({ protocol }) => layerOf(protocol) === 'http')) {
    report(
      'ignored-setting',
      requestPolicy,
      'timeout and retries have no effect, because the policy covers no HTTP or gRPC port',
      'leave them out',
    );
  }
  return chosen;
}

// From the app's per-source policies to what applies on each port of each service.
import { quote } from '../../core/findings';
import {
  Address,
  Backend,
  Caller,
  ConnectionPolicy,
  isSet,
  Port,
  RequestPolicy,
  Service,
} from '../../routers/traffic/model';
import { keyOf } from '../../routers/traffic/names';
import { once, Report, ReportAt } from '../../routers/traffic/problems';
import { layerOf } from '../../routers/traffic/protocols';
import { FindService } from '../../routers/traffic/renderer';
import { resolveBackends } from '../backends';
import { checkCaller } from '../callers';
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
}

const NONE: readonly Clause[] = [];

export function resolvePolicies(intents: readonly PolicyIntent[], find: FindService, reportAt: ReportAt): Policies {
  const clauses = new Map<string, Clause[]>();
  for (const intent of intents) {
    const { owner, callers, requestPolicy, connectionPolicy: connection } = intent;
    const report = once(reportAt(owner));
    const service = find(intent.service);
    check(intent, service, report);
    const portOnly = intent.port !== undefined;
    for (const port of service ? portsOf(intent, service, report) : []) {
      const request = layerOf(port.protocol) === 'http' ? requestPolicy : {};
      const shift =
        intent.shift && (portOnly || port.role === 'split')
          ? resolveBackends(intent.shift, find, report, port.port)
          : undefined;
      if (!isSet(request) && !says(connection) && !shift) continue;
      const key = `${keyOf(intent.service)}:${port.port}`;
      clauses.set(key, [
        ...(clauses.get(key) ?? []),
        ...callers.map((caller) => ({ owner, caller, portOnly, request, connection, shift })),
      ]);
    }
  }
  return { on: (service, port) => clauses.get(`${keyOf(service)}:${port}`) ?? NONE };
}

/** Outlier detection with no field set still switches it on. */
export function says(policy: ConnectionPolicy): boolean {
  return isSet(policy) || policy.outlierDetection !== undefined;
}

function check(intent: PolicyIntent, service: Service | undefined, report: Report): void {
  const { service: address, callers, requestPolicy, connectionPolicy, shift } = intent;
  if (!service) {
    report(
      'invalid-policy',
      address,
      `service ${quote(address.name)} is not in this app`,
      'define the policy in the app of its service',
    );
  }
  if (callers.length === 0) {
    report('invalid-policy', [], 'the policy has no sources', "name its callers, or make it the service's own policy");
  }
  if (!isSet(requestPolicy) && !says(connectionPolicy) && !shift) {
    report('invalid-policy', {}, 'the policy sets nothing', 'set something, or remove it');
  }
  for (const caller of callers) checkCaller(caller, report);
}

function portsOf({ port: wanted, requestPolicy }: PolicyIntent, { name, ports }: Service, report: Report): Port[] {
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

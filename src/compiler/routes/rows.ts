// From one rule of a route to its rows.
import { quote } from '../../core/findings';
import { sameJson } from '../../release/same-json';
import { pathText } from '../../routers/traffic/http';
import { Backend, Mirror, RequestPolicy, Row } from '../../routers/traffic/model';
import { serviceKey } from '../../routers/traffic/names';
import { Report } from '../../routers/traffic/problems';
import { layerOf } from '../../routers/traffic/protocols';
import { FindService } from '../../routers/traffic/renderer';
import { resolveBackends, serviceOf } from '../backends';
import { checkCaller } from '../callers';
import { BackendIntent, RouteIntent, RuleIntent } from '../intent';
import { checkRule, MAX_COOKIES } from './check-rule';

export interface RuleContext {
  readonly route: RouteIntent;
  /** Tells the rule from all others in the app. */
  readonly id: string;
  readonly find: FindService;
  readonly report: Report;
}

/** `dialled` is the port of the service whose own name is routed. A backend that names no port keeps it. */
export function rowsOf(rule: RuleIntent, context: RuleContext, dialled?: number): Row[] {
  const { id, find, report } = context;
  checkRule(rule, report);
  for (const caller of rule.callers ?? []) checkCaller(caller, report);
  const resolve = (intents: readonly BackendIntent[]) => {
    const resolved = intents.length > 0 ? resolveBackends(intents, find, report, dialled) : [];
    for (const intent of intents) checkReach(intent, resolved, rule, context);
    return resolved;
  };
  const backends = resolve(rule.backends);
  const mirrors = rule.mirrors.flatMap(({ backend, percent }) =>
    mirrorOf(backend, resolve([{ ...backend, weight: undefined }]), percent, report),
  );
  // What is wrong has been reported. A row that leads nowhere would only draw further findings.
  if (backends.length === 0 && !rule.actions.redirect && !rule.actions.directResponse) return [];

  const policy = rule.layer === 'http' ? policyOf(rule.policy, backends, context) : {};
  return alternativesOf({ ...rule, port: dialled ?? rule.port }).map(({ match, rewritePath }) => ({
    layer: rule.layer,
    rule: { id, name: rule.name },
    match,
    policy,
    backends,
    mirrors,
    actions: { ...rule.actions, rewritePath },
  }));
}

function checkReach(
  intent: BackendIntent,
  resolved: readonly Backend[],
  { layer }: RuleIntent,
  context: RuleContext,
): void {
  const { route, find, report } = context;
  const service = serviceOf(intent, find);
  if (!service) return;
  const name = `service ${quote(service.name)}`;
  if (service.namespace === undefined && route.namespace !== undefined) {
    report(
      'namespace-required',
      service.name,
      `${name} states no namespace, so it would be sought in the route's`,
      'give it one',
    );
  }
  const own = find(service);
  if (own && !sameJson(own.mesh, route.mesh)) {
    report(
      'invalid-backend',
      own.mesh,
      `${name} has another mesh than the route`,
      'set the mesh once, with MeshDefaults',
    );
  }
  // For a service of this app, the rules read the same from its manifest.
  const opaque =
    !own &&
    layer === 'http' &&
    service.ports.find(
      ({ port, protocol }) =>
        layerOf(protocol) !== 'http' &&
        resolved.some((backend) => backend.port === port && serviceKey(backend.service) === serviceKey(service)),
    );
  if (opaque) {
    report(
      'invalid-backend',
      opaque.port,
      `an HTTP rule ends at port ${opaque.port} of ${name}, which is ${opaque.protocol}`,
      'use a TCP or TLS rule, or another port',
    );
  }
}

/**
 * Copies go to the stable Service alone, so a canary is neither reached beyond its weight nor judged by copies.
 */
function mirrorOf(
  { weight, version }: BackendIntent,
  [first]: readonly Backend[],
  percent: number,
  report: Report,
): Mirror[] {
  if (weight !== undefined) {
    report('invalid-backend', weight, "a mirror's backend has a weight", "use the mirror's percent");
  }
  return first ? [{ backend: { ...first, canary: undefined, audience: undefined, version, share: 1 }, percent }] : [];
}

/** A request is routed once, so the services' own routes never see it. Their timeout and retries are carried over. */
function policyOf(own: RequestPolicy, backends: readonly Backend[], { find, report }: RuleContext): RequestPolicy {
  const inherited = backends
    .filter(({ share }) => share > 0)
    .map(({ service: address, port }) => {
      const service = find(address);
      const isMetrics = service?.ports.some((other) => other.port === port && other.role === 'metrics');
      return { name: address.name, policy: service && !isMetrics ? service.requestPolicy : {} };
    });
  const inherit = <K extends keyof RequestPolicy>(field: K): RequestPolicy[K] => {
    const [first, ...others] = inherited;
    if (own[field] !== undefined || !first) return own[field];
    const rival = others.find(({ policy }) => !sameJson(policy[field], first.policy[field]));
    if (rival) {
      report(
        'invalid-rule',
        rival.policy[field],
        `${quote(first.name)} and ${quote(rival.name)} differ in ${field}, which a rule has only once`,
        `set ${field} on the rule`,
      );
    }
    return first.policy[field];
  };
  return { timeout: inherit('timeout'), retries: inherit('retries') };
}

/** One way to match a rule, with the rewrite that suits it. */
interface Alternative {
  readonly match: Row['match'];
  readonly rewritePath?: string;
}

function alternativesOf(rule: RuleIntent): Alternative[] {
  const { port, sniHosts, callers = [undefined], paths = [undefined], methods = [undefined] } = rule;
  const headers = recordOf(Object.entries(rule.headers ?? {}).map(([name, match]) => [name.toLowerCase(), match]));
  const cookies = recordOf(Object.entries(rule.cookies ?? {}).slice(0, MAX_COOKIES));
  const query = recordOf(Object.entries(rule.query ?? {}));
  return callers.flatMap((caller) =>
    paths.flatMap((path) =>
      methods.flatMap((method) =>
        joinedBySlash({ port, caller, sniHosts, path, method, headers, cookies, query }, rule.actions.rewritePath),
      ),
    ),
  );
}

/**
 * Proxies swap a prefix letter for letter, which would make `//a` of `/rest/a` (`/rest` to `/`) or `/v2a` (`/rest/` to
 * `/v2`).
 */
function joinedBySlash(match: Row['match'], rewritePath: string | undefined): Alternative[] {
  const { kind, value } = pathText(match.path ?? { kind: 'prefix', value: '/' });
  if (rewritePath === undefined || kind !== 'prefix' || value.endsWith('/') === rewritePath.endsWith('/')) {
    return [{ match, rewritePath }];
  }
  if (value.endsWith('/')) return [{ match, rewritePath: `${rewritePath}/` }];
  return [
    { match: { ...match, path: { kind, value: `${value}/` } }, rewritePath },
    { match, rewritePath },
  ];
}

function recordOf<T>(entries: [string, T][]): Record<string, T> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

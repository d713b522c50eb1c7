// What a mesh may or may not be able to express, and how to tell that an app asks for it.
import { pathText, STANDARD_METHODS, ValueMatch } from './http';
import { Audience, destinationsOf, isSet, RouteTable, Row, Service } from './model';
import { digest, serviceKey } from './names';
import { layerOf } from './protocols';

/** One construct's part of the model. */
interface Usage {
  readonly service?: Service;
  readonly tables: readonly RouteTable[];
  readonly rows: readonly Row[];
  /** The rows for the service's own name, and those for further hosts. */
  readonly own: readonly Row[];
  readonly hosted: readonly Row[];
}

interface FeatureTest {
  /** What the user wrote, for the error and for the matrix in the docs. */
  readonly means: string;
  readonly test: (usage: Usage) => unknown;
}

const feature = (means: string, test: FeatureTest['test']): FeatureTest => ({ means, test });
const anyRow =
  (test: (row: Row) => unknown) =>
  ({ rows }: Usage) =>
    rows.some(test);
const anyHeader = (test: (match: ValueMatch) => boolean) =>
  anyRow(({ match }) => Object.values(match.headers ?? {}).some(test));
const anyAudience =
  (part: keyof Audience) =>
  ({ service, rows }: Usage) =>
    service?.audience?.[part] ?? rows.some(({ backends }) => backends.some(({ audience }) => audience?.[part]));
const hasHosts = ({ hosts }: RouteTable) => hosts.some((host) => typeof host === 'string');

const TESTS = {
  'weighted-steps': feature('a step with a weight', ({ service }) =>
    service?.release?.steps.some(({ weight }) => weight > 0),
  ),
  testers: feature('testers in a strategy', anyAudience('testers')),
  'mirror-steps': feature('a step that mirrors', anyAudience('mirrored')),
  affinity: feature('cookie affinity', anyAudience('affinity')),
  lanes: feature('a group with lanes', ({ service }) => service?.release?.group?.lanes),
  'service-routes': feature(
    'rules or policies on a Service, for callers inside the cluster',
    ({ own }) => own.length > 0,
  ),
  gateways: feature('hosts on a gateway', ({ tables }) =>
    tables.some((table) => hasHosts(table) && table.gateways.some((name) => name !== 'mesh')),
  ),
  'mesh-hosts': feature('further hosts inside the mesh, on the gateway "mesh"', ({ tables }) =>
    tables.some((table) => hasHosts(table) && (table.gateways.length === 0 || table.gateways.includes('mesh'))),
  ),
  'unsplit-ports': feature(
    'a port with split: false beside split ones',
    ({ service, own }) =>
      own.length > 0 && service?.ports.some(({ role, protocol }) => role === 'unsplit' && layerOf(protocol)),
  ),
  'opaque-split': feature('a TCP or TLS port without split: false', ({ own }) =>
    own.some(({ layer, rule }) => layer !== 'http' && !rule),
  ),
  'opaque-routes': feature('TCP or TLS rules, or hosts for such a port', ({ own, hosted }) =>
    [...own.filter(({ rule }) => rule), ...hosted].some(({ layer }) => layer !== 'http'),
  ),
  timeout: feature(
    'a timeout',
    anyRow(({ policy }) => isSet(policy.timeout)),
  ),
  retries: feature(
    'retries',
    anyRow(({ policy }) => isSet(policy.retries)),
  ),
  versions: feature(
    'versions of a service',
    ({ service, rows }) =>
      service?.versions.length || rows.some((row) => destinationsOf(row).some(({ version }) => version)),
  ),
  'traffic-policy': feature(
    'a connection pool, outlier detection, a load balancer or a TLS mode',
    ({ service, rows }) =>
      isSet(service?.policy) ||
      service?.policy.outlierDetection ||
      rows.some(({ backends }) => backends.some(({ override }) => override)),
  ),
  'source-namespace': feature(
    'callers by namespace',
    anyRow(({ match }) => isSet(match.caller?.namespace)),
  ),
  'source-own-namespace': feature("callers in the service's own namespace", ({ service, own }) =>
    own.some(({ match }) => match.caller?.namespace !== undefined && match.caller.namespace === service?.namespace),
  ),
  'source-labels': feature(
    'callers by labels or workload',
    anyRow(({ match }) => isSet(match.caller?.labels)),
  ),
  'route-rules': feature(
    'the rules of a MeshRoute',
    anyRow(({ rule }) => rule),
  ),
  'several-splits': feature(
    "different backends for different requests to one service, its canary's included",
    hasSeveralSplits,
  ),
  'port-match': feature("a rule for only some of a service's ports", leavesPortsOut),
  'host-port-match': feature('a port in a rule for hosts', ({ hosted }) =>
    hosted.some(({ match }) => isSet(match.port)),
  ),
  'path-match': feature(
    'an exact path or a prefix',
    anyRow(({ match }) => match.path?.kind === 'exact' || match.path?.kind === 'prefix'),
  ),
  'path-regex': feature(
    'a path by regex',
    anyRow(({ match }) => match.path?.kind === 'regex'),
  ),
  'grpc-match': feature(
    'a gRPC service or method',
    anyRow(({ match }) => match.path?.kind === 'grpc'),
  ),
  'method-match': feature(
    'a method',
    anyRow(({ match }) => match.method),
  ),
  'custom-methods': feature(
    'a method beyond the nine standard ones',
    anyRow(({ match }) => match.method && !STANDARD_METHODS.includes(match.method)),
  ),
  'header-match': feature(
    "a header's value or presence",
    anyHeader(({ kind }) => kind !== 'absent'),
  ),
  'header-absence': feature(
    "a header's absence",
    anyHeader(({ kind }) => kind === 'absent'),
  ),
  'cookie-match': feature(
    'cookies',
    anyRow(({ match }) => match.cookies),
  ),
  'query-match': feature(
    'query parameters',
    anyRow(({ match }) => match.query),
  ),
  'sni-match': feature(
    'a TLS server name',
    anyRow(({ match }) => match.sniHosts),
  ),
  rewrite: feature(
    'rewritePath or rewriteHost',
    anyRow(({ actions }) => actions?.rewritePath ?? actions?.rewriteHost),
  ),
  'open-prefix-rewrite': feature(
    'rewritePath for all paths, or for a prefix that does not end in a slash',
    anyRow(rewritesOpenPrefix),
  ),
  redirect: feature(
    'a redirect',
    anyRow(({ actions }) => actions?.redirect),
  ),
  'direct-response': feature(
    'a direct response',
    anyRow(({ actions }) => actions?.directResponse),
  ),
  'header-changes': feature(
    'changes to headers',
    anyRow(({ actions }) => isSet([actions?.requestHeaders, actions?.responseHeaders])),
  ),
  cors: feature(
    'CORS',
    anyRow(({ actions }) => actions?.cors),
  ),
  'cors-patterns': feature(
    'CORS origins by prefix or regex',
    anyRow(({ actions }) => actions?.cors?.allowOrigins.some(({ kind }) => kind === 'prefix' || kind === 'regex')),
  ),
  mirror: feature(
    'mirrors',
    anyRow(({ mirrors }) => mirrors?.length),
  ),
  fault: feature(
    'a fault',
    anyRow(({ actions }) => actions?.delay ?? actions?.abort),
  ),
  'own-backend': feature('a rule from a service without releases to itself', ({ service, own }) =>
    own.some(
      ({ rule, backends }) =>
        rule && backends.some((to) => !to.canary && service && serviceKey(to.service) === serviceKey(service)),
    ),
  ),
  'other-ports': feature('a backend on another port than the one dialled', ({ own }) =>
    own.some(({ match, backends }) => backends.some(({ port }) => port !== match.port)),
  ),
  'other-namespaces': feature('a backend in another namespace', ({ tables }) =>
    tables.some(({ namespace, rows }) =>
      rows.some((row) =>
        destinationsOf(row).some(({ service, external }) => !external && service.namespace !== namespace),
      ),
    ),
  ),
  'other-clusters': feature(
    'a backend in one cluster',
    anyRow((row) => destinationsOf(row).some(({ cluster }) => cluster)),
  ),
  'external-hosts': feature(
    'a backend outside the cluster',
    anyRow((row) => destinationsOf(row).some(({ external }) => external)),
  ),
};

export type Feature = keyof typeof TESTS;
export const FEATURES = Object.keys(TESTS) as readonly Feature[];

export function meaningOf(name: Feature): string {
  return TESTS[name].means;
}

/** The features that a construct's service and tables need and that are not among `features`. */
export function missingFeatures(
  features: readonly Feature[],
  service: Service | undefined,
  tables: readonly RouteTable[],
): Feature[] {
  const rowsOf = (hosted: boolean) => tables.flatMap((table) => (hasHosts(table) === hosted ? table.rows : []));
  const [own, hosted] = [rowsOf(false), rowsOf(true)];
  const usage = { service, tables, own, hosted, rows: [...own, ...hosted] };
  return FEATURES.filter((name) => !features.includes(name) && TESTS[name].test(usage));
}

function hasSeveralSplits({ own }: Usage): boolean {
  const shifting = own.filter(({ rule, backends }) => rule ?? backends.some(({ canary }) => canary));
  return (
    own.some(({ rule }) => rule) &&
    new Set(shifting.map(({ backends }) => digest(backends.map(({ service, share }) => [service, share])))).size > 1
  );
}

function leavesPortsOut({ service, own }: Usage): boolean {
  const covered = new Set(own.map(({ rule, match }) => `${match.port} ${rule?.id}`));
  return own.some(
    ({ rule }) =>
      rule && service?.ports.some(({ port, protocol }) => layerOf(protocol) && !covered.has(`${port} ${rule.id}`)),
  );
}

function rewritesOpenPrefix({ match, actions }: Row): boolean {
  const { kind, value } = pathText(match.path ?? { kind: 'prefix', value: '/' });
  return actions?.rewritePath !== undefined && kind === 'prefix' && (value === '/' || !value.endsWith('/'));
}

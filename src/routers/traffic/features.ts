// What a mesh may or may not be able to express, and how to tell that an app asks for it.
import { pathText, STANDARD_METHODS, ValueMatch } from './http';
import { Audience, destinationsOf, isSet, RouteTable, Row, Service } from './model';
import { digest, keyOf } from './names';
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

interface Need {
  /** What the user wrote, for the error and for the matrix in the docs. */
  readonly means: string;
  readonly test: (usage: Usage) => unknown;
}

const need = (means: string, test: Need['test']): Need => ({ means, test });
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

const NEEDS = {
  'weighted-steps': need('a step with a weight', ({ service }) =>
    service?.release?.steps.some(({ weight }) => weight > 0),
  ),
  testers: need('testers in a strategy', anyAudience('testers')),
  'mirror-steps': need('a step that mirrors', anyAudience('mirrored')),
  affinity: need('cookie affinity', anyAudience('affinity')),
  gateways: need('hosts on a gateway', ({ tables }) =>
    tables.some((table) => hasHosts(table) && table.gateways.some((name) => name !== 'mesh')),
  ),
  'mesh-hosts': need('further hosts inside the mesh, on the gateway "mesh"', ({ tables }) =>
    tables.some((table) => hasHosts(table) && (table.gateways.length === 0 || table.gateways.includes('mesh'))),
  ),
  'unsplit-ports': need(
    'a port with split: false beside split ones',
    ({ service, own }) =>
      own.length > 0 && service?.ports.some(({ role, protocol }) => role === 'unsplit' && layerOf(protocol)),
  ),
  'opaque-split': need('a TCP or TLS port without split: false', ({ own }) =>
    own.some(({ layer, rule }) => layer !== 'http' && !rule),
  ),
  'opaque-routes': need('TCP or TLS rules, or hosts for such a port', ({ own, hosted }) =>
    [...own.filter(({ rule }) => rule), ...hosted].some(({ layer }) => layer !== 'http'),
  ),
  timeout: need(
    'a timeout',
    anyRow(({ policy }) => isSet(policy.timeout)),
  ),
  retries: need(
    'retries',
    anyRow(({ policy }) => isSet(policy.retries)),
  ),
  versions: need(
    'versions of a service',
    ({ service, rows }) =>
      service?.versions.length || rows.some((row) => destinationsOf(row).some(({ version }) => version)),
  ),
  'traffic-policy': need(
    'a connection pool, outlier detection, a load balancer or a TLS mode',
    ({ service, rows }) =>
      isSet(service?.policy) ||
      service?.policy.outlierDetection ||
      rows.some(({ backends }) => backends.some(({ override }) => override)),
  ),
  'source-namespace': need(
    'callers by namespace',
    anyRow(({ match }) => isSet(match.caller?.namespace)),
  ),
  'source-own-namespace': need("callers in the service's own namespace", ({ service, own }) =>
    own.some(({ match }) => match.caller?.namespace !== undefined && match.caller.namespace === service?.namespace),
  ),
  'source-labels': need(
    'callers by labels or workload',
    anyRow(({ match }) => isSet(match.caller?.labels)),
  ),
  'route-rules': need(
    'the rules of a MeshRoute',
    anyRow(({ rule }) => rule),
  ),
  'several-splits': need(
    "different backends for different requests to one service, its canary's included",
    hasSeveralSplits,
  ),
  'port-match': need("a rule for only some of a service's ports", leavesPortsOut),
  'host-port-match': need('a port in a rule for hosts', ({ hosted }) => hosted.some(({ match }) => isSet(match.port))),
  'path-match': need(
    'an exact path or a prefix',
    anyRow(({ match }) => match.path?.kind === 'exact' || match.path?.kind === 'prefix'),
  ),
  'path-regex': need(
    'a path by regex',
    anyRow(({ match }) => match.path?.kind === 'regex'),
  ),
  'grpc-match': need(
    'a gRPC service or method',
    anyRow(({ match }) => match.path?.kind === 'grpc'),
  ),
  'method-match': need(
    'a method',
    anyRow(({ match }) => match.method),
  ),
  'custom-methods': need(
    'a method beyond the nine standard ones',
    anyRow(({ match }) => match.method && !STANDARD_METHODS.includes(match.method)),
  ),
  'header-match': need(
    "a header's value or presence",
    anyHeader(({ kind }) => kind !== 'absent'),
  ),
  'header-absence': need(
    "a header's absence",
    anyHeader(({ kind }) => kind === 'absent'),
  ),
  'cookie-match': need(
    'cookies',
    anyRow(({ match }) => match.cookies),
  ),
  'query-match': need(
    'query parameters',
    anyRow(({ match }) => match.query),
  ),
  'sni-match': need(
    'a TLS server name',
    anyRow(({ match }) => match.sniHosts),
  ),
  rewrite: need(
    'rewritePath or rewriteHost',
    anyRow(({ actions }) => actions?.rewritePath ?? actions?.rewriteHost),
  ),
  'open-prefix-rewrite': need(
    'rewritePath for all paths, or for a prefix that does not end in a slash',
    anyRow(rewritesOpenPrefix),
  ),
  redirect: need(
    'a redirect',
    anyRow(({ actions }) => actions?.redirect),
  ),
  'direct-response': need(
    'a direct response',
    anyRow(({ actions }) => actions?.directResponse),
  ),
  'header-changes': need(
    'changes to headers',
    anyRow(({ actions }) => isSet([actions?.requestHeaders, actions?.responseHeaders])),
  ),
  cors: need(
    'CORS',
    anyRow(({ actions }) => actions?.cors),
  ),
  'cors-patterns': need(
    'CORS origins by prefix or regex',
    anyRow(({ actions }) => actions?.cors?.allowOrigins.some(({ kind }) => kind === 'prefix' || kind === 'regex')),
  ),
  mirror: need(
    'mirrors',
    anyRow(({ mirrors }) => mirrors?.length),
  ),
  fault: need(
    'a fault',
    anyRow(({ actions }) => actions?.delay ?? actions?.abort),
  ),
  'own-backend': need('a rule from a service without releases to itself', ({ service, own }) =>
    own.some(
      ({ rule, backends }) =>
        rule && backends.some((to) => !to.canary && service && keyOf(to.service) === keyOf(service)),
    ),
  ),
  'other-ports': need('a backend on another port than the one dialled', ({ own }) =>
    own.some(({ match, backends }) => backends.some(({ port }) => port !== match.port)),
  ),
  'other-namespaces': need('a backend in another namespace', ({ tables }) =>
    tables.some(({ namespace, rows }) =>
      rows.some((row) =>
        destinationsOf(row).some(({ service, external }) => !external && service.namespace !== namespace),
      ),
    ),
  ),
  'other-clusters': need(
    'a backend in one cluster',
    anyRow((row) => destinationsOf(row).some(({ cluster }) => cluster)),
  ),
  'external-hosts': need(
    'a backend outside the cluster',
    anyRow((row) => destinationsOf(row).some(({ external }) => external)),
  ),
};

export type Feature = keyof typeof NEEDS;
export const FEATURES = Object.keys(NEEDS) as readonly Feature[];

export function meaningOf(feature: Feature): string {
  return NEEDS[feature].means;
}

/** The features that a construct's service and tables need and that are not among `features`. */
export function missingFeatures(
  features: readonly Feature[],
  service: Service | undefined,
  tables: readonly RouteTable[],
): Feature[] {
  if (features === FEATURES) return [];
  const rowsOf = (hosted: boolean) => tables.flatMap((table) => (hasHosts(table) === hosted ? table.rows : []));
  const [own, hosted] = [rowsOf(false), rowsOf(true)];
  const usage = { service, tables, own, hosted, rows: [...own, ...hosted] };
  return FEATURES.filter((feature) => !features.includes(feature) && NEEDS[feature].test(usage));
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

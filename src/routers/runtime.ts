// The half of every router that the controller runs: its kinds of route, and where their weights are. Nothing here
// imports cdk8s, RE2, a rule or the tracer, so the controller's bundle stays small. `index.ts` has the other half.
import { Entry, type Field } from '../core/manifests';
import { isStamped } from '../release/affinity';
import { EASED_LABEL } from '../release/api/names';
import type { Destination, Mirror, RouteView } from '../release/observed';
import { api as gatewayApi } from './gateway-api/parse';
import { api as istio } from './istio/parse';
import type { Backend, RouteApi, RouteResource, RouteRule } from './common/route';
import { api as smi } from './smi/parse';

/** A router that is added here does not compile until it is in `ROUTERS` too. */
export const ROUTE_APIS = { istio, 'gateway-api': gatewayApi, smi } satisfies Record<string, RouteApi>;

export type RouterName = keyof typeof ROUTE_APIS;

/** A kind of route that the controller can step. */
export interface RouteKind {
  readonly router: RouterName;
  readonly kind: string;
  readonly group: string;
  readonly plural: string;
  /** Newest first. */
  readonly versions: readonly { readonly apiVersion: string; readonly kind: string; readonly plural: string }[];
  /** The weights and percentages of a live route, each with the JSON pointer by which it is set. */
  readWeights(route: object): Pick<RouteView, 'splits' | 'mirrors' | 'unmirroredBy' | 'eased'>;
}

export const ROUTE_KINDS: readonly RouteKind[] = (Object.keys(ROUTE_APIS) as RouterName[]).flatMap((router) =>
  ROUTE_APIS[router].resources.map((resource) => describeKind(router, resource)),
);

export function routeKindNamed(name: string): RouteKind {
  const found = ROUTE_KINDS.find(({ kind }) => kind === name);
  if (!found) throw new Error(`${name} is no kind of route; use ${ROUTE_KINDS.map(({ kind }) => kind).join(', ')}`);
  return found;
}

function describeKind(router: RouterName, { group, kind, plural, versions }: RouteResource): RouteKind {
  return {
    router,
    kind,
    group,
    plural,
    versions: versions.map((version) => ({ apiVersion: `${group}/${version}`, kind, plural })),
    readWeights(route) {
      const api: RouteApi = ROUTE_APIS[router];
      const entry = new Entry('', kind, route);
      const parsed = api.parse(entry);
      const { rules } = parsed;
      return {
        splits: rules.map((rule) => rule.backends.map((backend) => destinationOf(backend, rule))),
        ...(api.mirrorsOnDemand?.(parsed) ?? { mirrors: rules.flatMap(steppedMirrors) }),
        ...(entry.root.at('metadata', 'labels', EASED_LABEL).value === 'true' && { eased: true }),
      };
    },
  };
}

function destinationOf({ service, variant, weight, item, role }: Backend, rule: RouteRule): Destination {
  const destination = { service, variant, weight, path: item.pointer, ...(rule.lane && { lane: rule.lane }) };
  if (!role) return destination;
  return role === 'testers' ? { ...destination, role } : { ...destination, role, cookies: cookiesIn(rule.at) };
}

/** Every text under this field that matches or sets an affinity cookie. */
function cookiesIn(field: Field): NonNullable<Destination['cookies']> {
  const { text } = field;
  if (text === undefined) return [...field.items, ...field.members].flatMap(cookiesIn);
  return isStamped(text) ? [{ path: field.pointer, text }] : [];
}

function steppedMirrors({ mirrors, lane }: RouteRule): Mirror[] {
  return mirrors.flatMap(({ service, percent, percentAt }) =>
    percentAt ? [{ service, percent, path: percentAt.pointer, ...(lane && { lane: lane.caller }) }] : [],
  );
}

// Reads a VirtualService into the route model.
import { resolveGateway, resolveHost } from '../../core/hosts';
import { cached, type Entry, type Field } from '../../core/manifests';
import type { AnyTextMatch } from '../../core/text-match';
import { ROLE_HEADER } from '../../release/api/names';
import {
  type Backend,
  type Condition,
  type Layer,
  type Mirror,
  roleNamed,
  type Route,
  type RouteApi,
  type RouteMatch,
  type RouteRule,
  type Target,
} from '../common/route';
import { laneOf } from './lanes';

/** The name that stands for all sidecars in a list of gateways. */
export const MESH = 'mesh';

export const LAYERS: readonly Layer[] = ['http', 'tls', 'tcp'];

export interface VirtualService extends Route {
  /** Its gateways and `mesh`, in the order in which they are written. */
  readonly boundTo: readonly string[];
  readonly rules: readonly IstioRule[];
}

export interface IstioRule extends RouteRule {
  readonly matches: readonly IstioMatch[];
}

/** Beside its conditions, a match says which proxies get it and which connections it takes. */
export interface IstioMatch extends RouteMatch {
  readonly ignoreUriCase: boolean;
  readonly port?: number;
  readonly sourceNamespace?: string;
  readonly sourceLabels: Readonly<Record<string, string>>;
  /** Those that the match itself names, perhaps with `mesh`. */
  readonly gateways: readonly string[];
  readonly sniHosts: readonly string[];
  readonly destinationSubnets: readonly string[];
}

export const parseVirtualService = cached((entry: Entry): VirtualService => {
  const { spec, namespace } = entry;
  const named = gatewaysIn(spec);
  const boundTo = named.length > 0 ? named : [MESH];
  return {
    entry,
    hosts: spec.at('hosts').texts.map((host) => resolveHost(host, namespace)),
    inMesh: boundTo.includes(MESH),
    gateways: boundTo.filter((gateway) => gateway !== MESH),
    boundTo,
    rules: LAYERS.flatMap((layer) => spec.at(layer).items.map((rule) => parseRule(rule, layer))),
  };
});

export const api: RouteApi = {
  resources: [{ group: 'networking.istio.io', kind: 'VirtualService', plural: 'virtualservices', versions: ['v1'] }],
  parse: parseVirtualService,
};

function gatewaysIn(holder: Field): string[] {
  return holder.at('gateways').texts.map((gateway) => resolveGateway(gateway, holder.entry.namespace));
}

function parseRule(at: Field, layer: Layer): IstioRule {
  const matches = at.at('match').items.map(parseMatch);
  return {
    at,
    name: at.at('name').text,
    layer,
    matches: matches.length > 0 ? matches : [{ ...parseMatch(at.at('match', 0)), at }],
    backends: at.at('route').items.map(parseBackend),
    mirrors: parseMirrors((key) => at.at(key)),
    lane: laneOf(at.entry, matches),
  };
}

function parseMatch(at: Field): IstioMatch {
  return {
    at,
    conditions: parseConditions(at),
    ignoreUriCase: at.at('ignoreUriCase').filled,
    port: at.at('port').number || undefined,
    sourceNamespace: at.at('sourceNamespace').text || undefined,
    sourceLabels: at.at('sourceLabels').textMap,
    gateways: gatewaysIn(at),
    sniHosts: at.at('sniHosts').texts,
    destinationSubnets: at.at('destinationSubnets').texts,
  };
}

function parseConditions(match: Field): Condition[] {
  const conditions: Condition[] = [];
  const add = (at: Field, part: Condition['part'], name = '', negated = false): void => {
    conditions.push({ at, part, name, text: parseStringMatch(at), negated });
  };
  for (const at of match.pick('uri')) add(at, 'path');
  for (const at of match.members) {
    if (at.present && (at.key === 'scheme' || at.key === 'method' || at.key === 'authority')) add(at, at.key);
  }
  for (const at of match.at('headers').members) add(at, 'header', String(at.key));
  for (const at of match.at('withoutHeaders').members) add(at, 'header', String(at.key), true);
  for (const at of match.at('queryParams').members) add(at, 'query', String(at.key));
  return conditions;
}

/** Istio reads an empty match, and the regex `*`, as a test that the value is there. */
export function parseStringMatch(match: Field): AnyTextMatch {
  const [written] = match.pick('exact', 'prefix', 'regex');
  if (!written) return { kind: 'present', value: '' };
  const kind = written.key as 'exact' | 'prefix' | 'regex';
  return { kind: kind === 'regex' && written.text === '*' ? 'present' : kind, value: written.asText };
}

function parseTarget(at: Field): Target {
  const nameAt = at.at('host');
  return {
    at,
    nameAt,
    service: resolveHost(nameAt.text ?? '', at.entry.namespace),
    port: at.at('port', 'number').number,
    subset: at.at('subset').text || undefined,
  };
}

function parseBackend(item: Field): Backend {
  const { at, nameAt, service, port, subset } = parseTarget(item.at('destination'));
  const weight = item.at('weight').number ?? 0;
  const role = roleNamed(item.at('headers', 'request', 'set', ROLE_HEADER));
  return { at, nameAt, service, port, subset, item, weight, variant: `${port ?? ''}/${subset ?? ''}`, role };
}

/** The older `mirror` comes first, and then the list `mirrors`. `setting` gives a field of the rule. */
export function parseMirrors(setting: (key: string) => Field): Mirror[] {
  const mirrors: Mirror[] = setting('mirrors').items.map((mirror) => ({
    ...parseTarget(mirror.at('destination')),
    percent: parsePercentage(mirror.at('percentage')) ?? 100,
    percentAt: mirror.pick('percentage')[0]?.at('value'),
  }));
  const single = setting('mirror');
  if (!single.present) return mirrors;
  const percent = parsePercentage(setting('mirrorPercentage')) ?? setting('mirrorPercent').number ?? 100;
  return [{ ...parseTarget(single), percent }, ...mirrors];
}

function parsePercentage(percentage: Field): number | undefined {
  return percentage.present ? (percentage.at('value').number ?? 0) : undefined;
}

// Writes lanes into a finished VirtualService, be it generated or adopted. Every rule that reaches a member gets two
// copies for each other member, so lanes multiply with whatever made the rule: a route, a policy, testers or affinity.
import { quote } from '../../../core/findings';
import { Entry, Manifest } from '../../../core/manifests';
import { LANES_ANNOTATION, REVISION_LABEL } from '../../../release/api/names';
import { NO_REVISION } from '../../../release/lane-rows';
import { Labels } from '../../../release/observed';
import { LaneCaller, Layer } from '../../common/route';
import { Report } from '../../traffic/problems';
import { FindCallers } from '../../traffic/renderer';
import { isOnlyFor } from '../lanes';
import { IstioRule, LAYERS, MESH, parseVirtualService, VirtualService } from '../parse';
import { matchCovers, NormalMatch, normalMatches, PathIndex } from '../rules/routing/coverage';

/** A match as it is written. */
interface Match {
  readonly gateways?: readonly string[];
  readonly sourceNamespace?: string;
  readonly sourceLabels?: Labels;
}

export function withLanes(manifest: Manifest, callersOf: FindCallers, report: Report): Manifest {
  const route = parseVirtualService(new Entry('', manifest.kind, manifest));
  // A delegate has no hosts. Its rules may inherit gateways, and Istio would then give the canary's row to everyone.
  if (!route.inMesh || route.hosts.length === 0) return manifest;
  const callersIn = ({ backends }: IstioRule) => [...new Set(backends.flatMap(({ service }) => callersOf(service)))];
  const callers = [...new Set(route.rules.flatMap(callersIn))];
  if (callers.length === 0) return manifest;
  checkUnstamped(route, report);

  const layers = LAYERS.flatMap((layer) => {
    const earlier = new PathIndex();
    const rules = route.rules
      .filter((rule) => rule.layer === layer)
      .flatMap((rule) => {
        const written = copiesOf(rule, callersIn(rule), route, earlier);
        // What a delegate does not match falls through to the later rules.
        const taken = rule.at.at('delegate').present ? [] : normalMatches(rule).filter(isInMesh);
        for (const match of taken) earlier.add(match);
        return written;
      });
    return rules.length > 0 ? [[layer, rules]] : [];
  });
  const annotations = { ...manifest.metadata?.annotations, [LANES_ANNOTATION]: JSON.stringify(callers) };
  return {
    ...manifest,
    metadata: { ...manifest.metadata, annotations },
    spec: { ...(manifest.spec as object), ...Object.fromEntries(layers) },
  };
}

/** The rule's two copies for each caller, and then the rule itself with the matches that other callers can reach. */
function copiesOf(
  rule: IstioRule,
  callers: readonly LaneCaller[],
  route: VirtualService,
  earlier: PathIndex,
): object[] {
  const written = rule.at.value as { match?: Match[] };
  const matches = written.match?.length ? written.match : [{}];
  const open = matches.filter((_, i) => isInMesh(normalMatches(rule)[i]));
  const replaced = new Set<Match>();
  const copies = callers.flatMap((caller) => {
    const kept: NormalMatch[] = [];
    for (const match of open.filter((one) => !replaced.has(one))) {
      const narrowed = narrow(match, caller, rule.layer, route);
      if (!narrowed || callers.some((other) => other !== caller && isOnlyFor(other, narrowed))) continue;
      const normal = normalized(narrowed, rule.layer);
      if ([...earlier.candidates(normal), ...kept].some((wider) => matchCovers(wider, normal))) continue;
      kept.push(normal);
      if (isOnlyFor(caller, match) && String(match.gateways) === String(narrowed.gateways)) replaced.add(match);
    }
    const own = kept.map(({ at }) => at.value as Match);
    return own.length > 0 ? [own.map(stamped), own].map((match) => structuredClone({ ...written, match })) : [];
  });
  const others = matches.filter((match) => !replaced.has(match));
  if (others.length === 0) return copies;
  return [...copies, replaced.size > 0 ? { ...written, match: others } : written];
}

function isInMesh({ gateways }: NormalMatch): boolean {
  return gateways.includes(MESH);
}

/** The match for this caller's proxies alone, unless none of them can get it. */
function narrow(match: Match, caller: LaneCaller, layer: Layer, route: VirtualService): Match | undefined {
  // Istio ignores the source of an HTTP match that names gateways, and that of any other match on a gateway.
  const { sourceNamespace, sourceLabels }: Match = layer === 'http' && match.gateways?.length ? {} : match;
  const gateways = layer !== 'http' && route.gateways.length > 0 ? [MESH] : undefined;
  const namespace = caller.namespace ?? sourceNamespace;
  const labels = { ...sourceLabels, ...caller.labels };
  if (sourceNamespace && sourceNamespace !== namespace) return undefined;
  if (Object.entries(sourceLabels ?? {}).some(([key, value]) => labels[key] !== value)) return undefined;
  const { gateways: _gateways, sourceNamespace: _namespace, ...rest } = match;
  return {
    ...rest,
    ...(gateways && { gateways }),
    ...(namespace && { sourceNamespace: namespace }),
    sourceLabels: labels,
  };
}

function stamped(match: Match): Match {
  return { ...match, sourceLabels: { ...match.sourceLabels, [REVISION_LABEL]: NO_REVISION } };
}

function normalized(match: Match, layer: Layer): NormalMatch {
  const { rules } = parseVirtualService(new Entry('', 'VirtualService', { spec: { [layer]: [{ match: [match] }] } }));
  return normalMatches(rules[0])[0];
}

/** The controller would take such a match for a lane, and overwrite its label. */
function checkUnstamped({ rules }: VirtualService, report: Report): void {
  if (!rules.some(({ matches }) => matches.some(({ sourceLabels }) => REVISION_LABEL in sourceLabels))) return;
  report(
    'invalid-source',
    REVISION_LABEL,
    `a route that reaches a group with lanes selects callers by ${quote(REVISION_LABEL)}, which the lanes set`,
    'select them by another label',
  );
}

// Where the cluster treats a release's canary Service otherwise than its stable one.
import { objectKey } from '../../../kube/resources';
import type { Labels, LabelSelector } from '../../../release/observed';
import { sameJson } from '../../../release/same-json';
import { matches } from '../../../release/selectors';
import { REFERENCE_GRANT } from '../../../routers/gateway-api/kinds';
import { SERVICE } from '../../../core/kinds';
import type { Entry, Field } from '../../../core/manifests';
import { ALL_ROUTERS } from '../../../routers';
import { compareDestinationRules } from './destination-rules';
import { type Diagnosis, error, ok, warning } from './diagnosis';
import type { DiagnosedRelease } from './facts';
import { caveatOf, nameOf, SERVICE_MONITOR, type Surroundings } from './surroundings';

const WAYPOINT_LABELS = ['istio.io/use-waypoint', 'istio.io/use-waypoint-namespace', 'istio.io/ingress-use-waypoint'];

const labelsOf = ({ root }: Entry): Labels => (root.at('metadata', 'labels').value as Labels | undefined) ?? {};

export function compareServices(release: DiagnosedRelease, surroundings: Surroundings): Diagnosis[] {
  const { manifests, policyKinds, gaps } = surroundings;
  const { namespace, name } = release;
  const { target } = release.spec;
  if (!target.stableService || !target.canaryService) return [];
  // Where a router gives the stable pods a second Service, users attach things to the one that callers dial.
  const hasSecond = ALL_ROUTERS.some((router) => router.stableServiceName?.(name) === target.stableService);
  const names = [
    hasSecond && manifests.find(SERVICE, namespace, name) ? name : target.stableService,
    target.canaryService,
  ];
  const [stable, canary] = names.map((service) => manifests.find(SERVICE, namespace, service));
  if (!stable || !canary) {
    if (gaps.some((gap) => gap.what === 'services' && gap.namespace === namespace)) return [];
    return [error(`Service ${namespace}/${names[stable ? 1 : 0]} does not exist.`, 'Apply the whole chart again.')];
  }
  const found = [
    ...compareDestinationRules(stable, canary, target.deployment, manifests),
    ...policyKinds.flatMap((kind) => comparePolicies(stable, canary, manifests.all(kind))),
    ...compareGrants(stable, canary, manifests.all(REFERENCE_GRANT)),
    ...compareWaypoints(stable, canary),
    ...compareMonitors(stable, canary, manifests.all(SERVICE_MONITOR)),
  ];
  if (found.length > 0) return found;
  return [ok(`Service ${objectKey(canary)} is treated as ${stable.name} is${caveatOf(surroundings)}.`)];
}

function referencesTo(service: Entry, { spec, namespace }: Entry): Field[] {
  return [...spec.pick('targetRef'), ...spec.at('targetRefs').items].filter(
    (reference) =>
      reference.at('kind').text === 'Service' &&
      ['', 'core'].includes(reference.at('group').text ?? '') &&
      reference.at('name').text === service.name &&
      (reference.at('namespace').text || namespace) === service.namespace,
  );
}

/** A policy holds for the canary if it names it too, or if a copy of it does. */
function comparePolicies(stable: Entry, canary: Entry, policies: readonly Entry[]): Diagnosis[] {
  const contentOf = ({ spec }: Entry): object => ({
    ...(spec.value as object),
    targetRef: undefined,
    targetRefs: undefined,
  });
  return policies.flatMap((policy) =>
    referencesTo(stable, policy).flatMap((reference) => {
      const sameSection = (other: Field): boolean =>
        !other.at('sectionName').filled || other.at('sectionName').text === reference.at('sectionName').text;
      const covers = (other: Entry): boolean =>
        referencesTo(canary, other).some(sameSection) && sameJson(contentOf(other), contentOf(policy));
      if (policies.some(covers)) return [];
      const wanted = JSON.stringify({ ...(reference.value as object), name: canary.name });
      return warning(
        `${nameOf(policy)} applies to Service ${stable.name} and not to ${canary.name}.`,
        reference.key === 'targetRef'
          ? `Add a copy of it whose spec.targetRef is ${wanted}.`
          : `Add ${wanted} to its spec.targetRefs.`,
      );
    }),
  );
}

function compareGrants(stable: Entry, canary: Entry, all: readonly Entry[]): Diagnosis[] {
  // An entry without a name stands for every Service of the namespace.
  const grantsFor = ({ name, namespace }: Entry): Entry[] =>
    all.filter(
      (grant) =>
        grant.namespace === namespace &&
        grant.spec
          .at('to')
          .items.some((to) => to.at('kind').text === 'Service' && (to.at('name').text ?? name) === name),
    );
  const callersOf = ({ spec }: Entry): string[] =>
    spec.at('from').items.map((from) => `${from.at('kind').text} ${from.at('namespace').text}`);
  const allowed = new Set(grantsFor(canary).flatMap(callersOf));
  return grantsFor(stable)
    .filter((grant) => !callersOf(grant).every((caller) => allowed.has(caller)))
    .map((grant) =>
      warning(
        `${nameOf(grant)} lets other namespaces' routes name Service ${stable.name} and not ${canary.name}, ` +
          "so the canary's share of their requests fails.",
        `Add ${JSON.stringify({ group: '', kind: 'Service', name: canary.name })} to its spec.to.`,
      ),
    );
}

function compareWaypoints(stable: Entry, canary: Entry): Diagnosis[] {
  const [wanted, actual] = [labelsOf(stable), labelsOf(canary)];
  const differing = WAYPOINT_LABELS.filter((label) => wanted[label] !== actual[label]);
  if (differing.length === 0) return [];
  const changes = differing.map((label) => (label in wanted ? `${label}=${wanted[label]}` : `${label}-`));
  return [
    warning(
      `Services ${objectKey(stable)} and ${canary.name} differ in ${differing.join(' and ')}, ` +
        'so their requests do not pass the same waypoint.',
      `Label them alike: kubectl label service ${canary.name} -n ${canary.namespace} --overwrite ${changes.join(' ')}`,
    ),
  ];
}

function monitors({ spec, namespace }: Entry, service: Entry): boolean {
  const scope = spec.at('namespaceSelector');
  const namespaces = scope.at('matchNames').filled ? scope.at('matchNames').texts : [namespace];
  return (
    (scope.at('any').filled || namespaces.includes(service.namespace)) &&
    matches((spec.at('selector').value as LabelSelector | undefined) ?? {}, labelsOf(service))
  );
}

function compareMonitors(stable: Entry, canary: Entry, all: readonly Entry[]): Diagnosis[] {
  const scrapesOf = ({ spec }: Entry): string[] =>
    spec
      .at('endpoints')
      .items.map((endpoint) =>
        JSON.stringify([endpoint.pick('port', 'targetPort')[0]?.value, endpoint.at('path').text ?? '/metrics']),
      );
  const scraped = new Set(all.filter((monitor) => monitors(monitor, canary)).flatMap(scrapesOf));
  const fix =
    'Move it into the app of the CanaryService, whose synth has it scrape each pod once, ' +
    'or replace it with "podMonitor".';
  return all
    .filter((monitor) => monitors(monitor, stable))
    .flatMap((monitor) => {
      const selects = `${nameOf(monitor)} selects Service ${objectKey(stable)}`;
      if (!scrapesOf(monitor).every((scrape) => scraped.has(scrape))) {
        return warning(`${selects} and not ${canary.name}, so it scrapes no canary pod.`, fix);
      }
      // At rest both Services have the same pods, and only a relabeling can make the two targets of a pod one.
      const isPlain = (endpoint: Field): boolean => !endpoint.at('relabelings').filled;
      const twice = monitors(monitor, canary) && monitor.spec.at('endpoints').items.some(isPlain);
      return twice ? warning(`${selects} and ${canary.name}, so at rest it scrapes each pod twice.`, fix) : [];
    });
}

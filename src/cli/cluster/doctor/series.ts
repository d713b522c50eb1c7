// Whether a Prometheus has the series that the built-in checks judge each release by.
import { countsRequests, readsLatencies } from '../../../analysis/checks';
import { subjectsOf, TELEMETRIES, telemetryNamed } from '../../../analysis/telemetry';
import type { Subject } from '../../../analysis/telemetry/telemetry';
import { namesakesAmong } from '../../../analysis/telemetry/traefik';
import { podPrefix, PROMQL } from '../../../analysis/variables';
import { objectKey } from '../../../kube/resources';
import type { RouteView } from '../../../release/observed';
import { backendsIn } from '../../../release/pairs';
import { replicaSetName } from '../../../release/template';
import { type Diagnosis, error, ok, unknown, warning } from './diagnosis';
import type { DiagnosedRelease, Facts } from './facts';

const SCRAPE = "Have Prometheus scrape the callers' proxies and the gateways, and send the service a request.";
const LABEL = "Have the app's histograms labelled with its pod and namespace, and send it a request.";
const SPLIT = 'Send it a request. If that does not help, adopt it, which gives every backend series of its own.';

/** Whether a selector matches any series. */
export type HasSeries = (selector: string) => Promise<boolean>;

/** `name` is the Prometheus, as messages show it. */
export async function examineSeries(
  has: HasSeries,
  name: string,
  releases: readonly DiagnosedRelease[],
  { routes }: Facts,
): Promise<Diagnosis[]> {
  const judged = releases.filter(({ spec }) => spec.checks.some(countsRequests));
  if (judged.length === 0) {
    const counters = new Set(TELEMETRIES.map((telemetry) => telemetryNamed(telemetry).counter));
    return (await has([...counters].join(' or ')))
      ? [ok(`${name} has a mesh's request series.`)]
      : [warning(`${name} has no request series of a mesh or a gateway that the checks can read.`, SCRAPE)];
  }
  const found = sharedSeries(judged);
  for (const release of judged) found.push(...(await examineRelease(has, name, release, routes)));
  return found;
}

async function examineRelease(
  has: HasSeries,
  name: string,
  release: DiagnosedRelease,
  routes?: readonly RouteView[],
): Promise<Diagnosis[]> {
  const key = objectKey(release);
  const { requests, latencies, byBackend, byPod } = telemetryNamed(release.spec.telemetry);
  if (byBackend && !routes) {
    const message = `The series of ${key} are named for its routes, which you may not read.`;
    return [unknown(message, 'Run the doctor as a user who may list routes in all namespaces.')];
  }
  const subject = servingSubject(release, routes ?? []);
  const selectors = [requests([subject]), ...(release.spec.checks.some(readsLatencies) ? [latencies(subject)] : [])];
  for (const selector of selectors) {
    const missing = byPod ? `OpenTelemetry server histogram for the pods ${subject.pods}` : selector;
    if (await has(selector)) continue;
    return [error(`${name} has no ${missing}, so ${key} cannot be judged.`, byPod ? LABEL : SCRAPE)];
  }

  const unseen: Diagnosis[] = [];
  for (const route of (byBackend && routes) || []) {
    const part = servingSubject(release, [route]);
    if (!part.backends?.length || (await has(requests([part])))) continue;
    const message = `${name} has no series for ${route.kind} ${objectKey(route)}, so its requests do not judge ${key}.`;
    unseen.push(warning(message, SPLIT));
  }
  return unseen.length > 0 ? unseen : [ok(`${name} has the series of ${key}.`)];
}

/** A gateway may drop the series of a backend without weight, which the stable one is at the end of a release. */
function servingSubject({ namespace, spec, status }: DiagnosedRelease, routes: readonly RouteView[]): Subject {
  const backends = backendsIn(routes, namespace, spec.target);
  const subject = subjectsOf({ ...servicesOf(spec), namespace, backends })[status.weight === 100 ? 'canary' : 'stable'];
  if (!telemetryNamed(spec.telemetry).byPod) return subject;
  const replicaSet = replicaSetName(spec.target.deployment, status.stable?.revision ?? '');
  return { ...subject, pods: PROMQL.pods(podPrefix(replicaSet)) };
}

/** The synth finds these within an app. Here they may come from two. */
function sharedSeries(releases: readonly DiagnosedRelease[]): Diagnosis[] {
  const counted = releases
    .filter(({ spec }) => spec.telemetry === 'Traefik')
    .flatMap(({ namespace, spec }) => Object.values(subjectsOf({ ...servicesOf(spec), namespace })));
  return namesakesAmong<Subject>(counted).map(({ message }) => error(`${message}.`, 'Rename one of them.'));
}

function servicesOf({ target }: DiagnosedRelease['spec']): { stableService: string; canaryService: string } {
  return { stableService: target.stableService ?? '', canaryService: target.canaryService ?? '' };
}

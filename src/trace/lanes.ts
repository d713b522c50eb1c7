// Asks as a pod of a group's member, and opens the lanes that the controller would open.
import { DEPLOYMENT } from '../core/kinds';
import type { ManifestSet } from '../core/manifests';
import { REVISION_LABEL } from '../release/api/names';
import { NO_REVISION } from '../release/lane-rows';
import { allRoutes } from '../routers';
import { laneMembers, releasesByService, type ReleaseTarget, releaseTargets } from '../routers/common/releases';
import { refuseRequest } from '../routers/common/trace/call';
import type { Canary } from '../routers/common/trace/model';
import { podLabels } from '../routers/common/workloads';
import { serviceKey } from '../routers/traffic/names';
import type { Request } from './request';

/** The request with the namespace and labels of the pod that it names, and the canaries with their open lanes. */
export function inLanes(request: Request, canaries: readonly Canary[], manifests: ManifestSet): [Request, Canary[]] {
  const caller = callerOf(request, manifests);
  const releases = canaries.map(({ canaryService }) => releasesByService(manifests).get(canaryService));
  const takingPart = new Set([caller, ...releases].flatMap((release) => (release ? serviceKey(release.entry) : [])));
  const opened = canaries.map((canary, i) => {
    const release = releases[i];
    const callers = ((release && laneMembers(manifests).get(release)) ?? []).map(serviceKey);
    const lanes = callers.filter((key) => takingPart.has(key)).map((key) => [key, NO_REVISION]);
    return { ...canary, lanes: Object.fromEntries(lanes) };
  });
  return [caller ? asPodOf(caller, request, manifests) : request, opened];
}

function callerOf({ fromCanary, fromStable, gateway }: Request, manifests: ManifestSet): ReleaseTarget | undefined {
  const key = fromCanary ?? fromStable;
  if (key === undefined) return undefined;
  if ([fromCanary, fromStable, gateway].filter((one) => one !== undefined).length > 1) {
    refuseRequest('caller', key, 'name only one of a canary pod, a stable pod and a gateway');
  }
  const all = releaseTargets(manifests);
  const named = all.filter(({ entry }) => key === entry.name || key === serviceKey(entry));
  if (named.length === 1) return named[0];
  const known = (named.length > 0 ? named : all).slice(0, 10).map(({ entry }) => serviceKey(entry));
  const choices = known.length > 0 ? `: ${known.join(', ')}` : '';
  return refuseRequest('caller', key, `name a service or worker that releases, as "namespace/name"${choices}`);
}

function asPodOf({ entry, deployment }: ReleaseTarget, request: Request, manifests: ManifestSet): Request {
  const key = serviceKey(entry);
  if (request.namespace !== undefined && request.namespace !== entry.namespace) {
    refuseRequest('namespace', request.namespace, `leave it out, since the caller is ${key}`);
  }
  const workload =
    manifests.find(DEPLOYMENT, entry.namespace, deployment) ??
    refuseRequest('caller', key, 'add its Deployment to the manifests, since that has the labels of its pods');
  const revision = request.fromCanary === undefined ? undefined : { [REVISION_LABEL]: stampOf(key, manifests) };
  return {
    ...request,
    namespace: entry.namespace,
    labels: { ...podLabels(workload).textMap, ...request.labels, ...revision },
  };
}

/** Routes that were read from a cluster name the caller's canary. In any others the stamp at rest stands in for it. */
function stampOf(caller: string, manifests: ManifestSet): string {
  const stamps = allRoutes(manifests).flatMap(({ rules }) =>
    rules.flatMap(({ lane }) => (lane?.caller === caller && lane.stamps) || []),
  );
  return stamps.find(({ text }) => text !== NO_REVISION)?.text ?? NO_REVISION;
}

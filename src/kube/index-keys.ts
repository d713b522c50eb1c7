// The keys under which the copy of the cluster is indexed. Objects that concern each other share a key, so a release
// finds its objects, and a changed object finds its releases, without a scan.
import { serviceNames } from '../release/api/spec';
import { handedOver } from '../release/context';
import { relatedKeys } from '../release/group/members';
import { jobTestsOf } from '../release/jobs/tests';
import type { JobTemplateView, JobView } from '../release/jobs/views';
import type { Labels, RouteView, ServiceView } from '../release/observed';
import {
  type CachedConfigCopy,
  type CachedReplicaSet,
  otherServices,
  type RejectedPodView,
  type Release,
  targetOf,
} from './views';

function key(...parts: string[]): string {
  return parts.join('/');
}

export const deployment = (namespace: string, name: string): string => key('deployment', namespace, name);
export const service = (namespace: string, name: string): string => key('service', namespace, name);
export const release = (namespace: string, name: string): string => key('release', namespace, name);

/** Releases that have recorded this Service as a further one over their stable pods. */
export const otherService = (namespace: string, name: string): string => key('other-service', namespace, name);

/** Releases whose Deployment may ask for other pods than those that serve. */
export const holdingBack = (namespace: string): string => key('holding-back', namespace);

/** ReplicaSets that have no owner, and that a Deployment could adopt. */
export const adoptable = (namespace: string): string => key('adoptable', namespace);

/** Releases that read the status of this one, given as `namespace/name`, since they share a group. */
export const member = (releaseKey: string): string => key('member', releaseKey);

/** Releases that have an attempt. */
export const UNDERWAY = 'underway';

/** Services whose selector has exactly these label names, sorted, with the values that they have in `labels`. */
export function selector(namespace: string, names: readonly string[], labels: Labels): string {
  return key('selector', namespace, names.map((name) => `${name}=${labels[name]}`).join());
}

/** The keys of the Deployment and the two Services that a release acts on. */
export function ofTarget(view: Release): string[] {
  const { namespace } = view;
  const target = targetOf(view);
  return [deployment(namespace, target.deployment), ...serviceNames(target).map((name) => service(namespace, name))];
}

export function ofRelease(view: Release): string[] {
  const { namespace, name } = view;
  const { attempt, rejected, waitingSince } = view.status;
  const keys = [...ofTarget(view), release(namespace, name)];
  for (const other of otherServices(view)) keys.push(otherService(namespace, other));
  if (attempt ?? rejected ?? waitingSince) keys.push(holdingBack(namespace));
  if (attempt) keys.push(UNDERWAY);
  return [...keys, ...ofCronJobs(view), ...relatedKeys(view).map(member)];
}

/** The keys of the CronJobs that a release names. */
export function ofCronJobs({ namespace, spec }: Release): string[] {
  return jobTestsOf(spec).map(({ job }) => key('cron-job', namespace, job.cronJob));
}

export function ofJobTemplate({ namespace, name }: JobTemplateView): string[] {
  return [key('cron-job', namespace, name)];
}

export function ofJob(view: JobView): string[] {
  return view.release ? [release(view.namespace, view.release.name)] : [];
}

export function ofReplicaSet(view: CachedReplicaSet): string[] {
  const keys = view.release ? [release(view.namespace, view.release)] : [];
  if (view.ownerName) return [deployment(view.namespace, view.ownerName), ...keys];
  // No Deployment can adopt a canary before its handover, so other releases need not look at it.
  return handedOver(view) ? [adoptable(view.namespace), ...keys] : keys;
}

export function ofService(view: ServiceView): string[] {
  const { namespace, name, fencedBy } = view;
  const names = Object.keys(view.selector).sort();
  const keys = [service(namespace, name)];
  if (names.length > 0) keys.push(selector(namespace, names, view.selector));
  if (fencedBy) keys.push(release(namespace, fencedBy));
  return keys;
}

export function ofRoute({ splits }: RouteView): string[] {
  // A destination names its Service as `namespace/name`.
  return splits.flat().map((destination) => key('service', destination.service));
}

export function ofConfigCopy({ namespace, ownerName }: CachedConfigCopy): string[] {
  return ownerName ? [deployment(namespace, ownerName)] : [];
}

export function ofRejectedPod(view: RejectedPodView): string[] {
  return view.release ? [release(view.namespace, view.release)] : [];
}

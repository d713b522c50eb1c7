// Pod templates as comparable text, and the names of revisions that are derived from them.
import { fingerprint } from '../core/fingerprint';
import { REVISION_LABEL } from './api/names';
import type { Origin, StableRecord } from './api/status';
import type { PodTemplate } from './observed';

/** A pod template as text that is equal for equal templates: sorted keys, no nulls and no revision label. */
export function templateText(template: PodTemplate): string {
  const { [REVISION_LABEL]: _revision, ...labels } = template.metadata?.labels ?? {};
  return JSON.stringify({ ...template, metadata: { ...template.metadata, labels } }, (_key, value: unknown) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(
      Object.entries(value)
        .filter(([, field]) => field !== null)
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    );
  });
}

export function parseTemplate(text: string): PodTemplate {
  return JSON.parse(text) as PodTemplate;
}

export function recordOf(revision: string, template: string, origin: Origin, served: boolean): StableRecord {
  return { revision, template, podLabels: parseTemplate(template).metadata?.labels ?? {}, origin, served };
}

/** The name of a new revision with this template. */
export function revisionOf(template: string): string {
  return asRevision(fingerprint(template));
}

const UNLIKE_KUBERNETES: Readonly<Record<string, string>> = { 0: 'g', 1: 'h', 3: 'j', a: 'k', e: 'm' };

/**
 * A fingerprint in the alphabet of Kubernetes' own hashes, by which tools such as Datadog's agent tell a Deployment's
 * ReplicaSet. Stored revisions may be hexadecimal, so they go through this before they are compared with a template.
 */
export function asRevision(hash: string): string {
  return hash.replace(/[013ae]/g, (digit) => UNLIKE_KUBERNETES[digit]);
}

export function replicaSetName(deployment: string, revision: string): string {
  // Istio derives the workload's name by cutting the revision off this one.
  return `${deployment.slice(0, 252 - revision.length)}-${revision}`;
}

export function imagesIn(template = '{}'): string[] {
  const { containers = [] } = (parseTemplate(template).spec ?? {}) as { containers?: { image?: string }[] };
  return containers.flatMap(({ image }) => image ?? []);
}

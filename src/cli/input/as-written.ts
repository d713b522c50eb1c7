import { Manifest } from '../../core/manifests';
import { isRecord } from './values';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * An object as someone would write it today: without what the API server adds in bulk, and a Deployment at its present
 * version.
 */
export function asWritten(manifest: Manifest): Manifest {
  const metadata = isRecord(manifest.metadata?.annotations)
    ? { ...manifest.metadata, annotations: without(manifest.metadata.annotations, LAST_APPLIED) }
    : manifest.metadata;
  const written = { ...without(manifest, 'status'), metadata: metadata && without(metadata, 'managedFields') };
  if (manifest.kind !== 'Deployment' || !/^(apps|extensions)\/v1beta/.test(manifest.apiVersion)) return written;
  // These versions took the pods' labels for a missing selector.
  const spec = manifest.spec as { template?: Manifest } | undefined;
  return {
    ...written,
    apiVersion: 'apps/v1',
    spec: { selector: { matchLabels: spec?.template?.metadata?.labels }, ...spec },
  };
}

function without<T extends object>(object: T, key: string): T {
  return Object.fromEntries(Object.entries(object).filter(([name]) => name !== key)) as T;
}

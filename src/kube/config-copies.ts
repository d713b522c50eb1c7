import type { Change } from '../release/change';
import { type ConfigContent, copyName } from '../release/config-maps';
import { CONFIG_COPY_LABEL } from '../release/api/names';
import type { ConfigCopyView } from '../release/observed';
import { ApiError, type Client } from './client';
import { CONFIG_MAPS, type KubeObject, pathOf } from './resources';

export type ConfigCopy = ConfigCopyView & { readonly ownerName?: string };

export function configCopyView({
  metadata: { namespace, name, resourceVersion, ownerReferences },
}: KubeObject): ConfigCopy {
  return {
    namespace,
    name,
    resourceVersion,
    ownerUid: ownerReferences?.[0]?.uid,
    ownerName: ownerReferences?.[0]?.name,
  };
}

/**
 * Reads the user's ConfigMap, and returns its copy without an owner. The name vouches for the content, so they must
 * agree.
 */
export async function copyOf(client: Client, { deployment, name, source }: Extract<Change, { op: 'copyConfig' }>) {
  const { data, binaryData } = await client.call<ConfigContent>(pathOf(CONFIG_MAPS, deployment.namespace, source));
  if (copyName(deployment.name, source, { data, binaryData }) !== name) {
    throw new ApiError(
      422,
      'Invalid',
      'it does not hold what was synthesized with the Deployment; apply the two together',
    );
  }
  return { metadata: { name, labels: { [CONFIG_COPY_LABEL]: 'true' } }, immutable: true, data, binaryData };
}

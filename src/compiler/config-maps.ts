// Makes a change to a ConfigMap start a release.
import { Manifest } from '../core/manifests';
import { CONFIG_ANNOTATION } from '../release/api/names';
import { ConfigContent, copyName } from '../release/config-maps';
import { DeploymentManifest } from './intent';

/** The fields of a pod's spec that name a ConfigMap: in a volume, a projected volume, `envFrom` and `env`. */
const REFERENCES = ['configMap', 'configMapRef', 'configMapKeyRef'];

export type FindConfigMap = (name: string) => (Manifest & ConfigContent) | undefined;

/**
 * Points the pods at copies that are named for their content, so that a change to a ConfigMap is a change to the
 * template.
 */
export function pinConfigMaps(deployment: DeploymentManifest, find: FindConfigMap): DeploymentManifest {
  const { template } = deployment.spec ?? {};
  const copies = new Map<string, string>();
  const spec: object = JSON.parse(JSON.stringify(template?.spec ?? {}), (key, value) => {
    const configMap = REFERENCES.includes(key) && typeof value?.name === 'string' ? find(value.name) : undefined;
    if (!configMap || configMap.metadata?.annotations?.[CONFIG_ANNOTATION] === 'false') return value;
    const name = copyName(deployment.metadata?.name ?? '', value.name, configMap);
    copies.set(name, value.name);
    return { ...value, name };
  });
  if (copies.size === 0) return deployment;
  const annotations = {
    ...template?.metadata?.annotations,
    [CONFIG_ANNOTATION]: JSON.stringify(Object.fromEntries([...copies].sort())),
  };
  return {
    ...deployment,
    spec: { ...deployment.spec, template: { ...template, metadata: { ...template?.metadata, annotations }, spec } },
  };
}

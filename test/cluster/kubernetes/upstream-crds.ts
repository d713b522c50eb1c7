// SMI's and the Prometheus operator's own CRDs. No package holds them, and they are not ours to ship.
// docs/testing.md says where they come from.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { waitFor } from '../host/wait';
import type { ControlPlane } from './control-plane';

const FOLDER = process.env.CDK8S_MESH_CRDS;

/** The first two define the same kind, so a cluster takes one of them. */
const FILES = {
  /** TrafficSplit v1alpha2. */
  'linkerd-smi': ['linkerd-smi/trafficsplit-crd.yaml'],
  /** TrafficSplit and HTTPRouteGroup, v1alpha3 and v1alpha4. */
  'smi-sdk-go': ['smi/split.yaml', 'smi/httproutegroup.yaml'],
  /** PodMonitor. */
  'prometheus-operator': ['prometheus-operator/monitoring.coreos.com_podmonitors.yaml'],
};
export type UpstreamCrds = keyof typeof FILES;

/** Why they cannot be installed, if they cannot. */
export const WITHOUT_UPSTREAM_CRDS = FOLDER ? undefined : 'CDK8S_MESH_CRDS is not set';

/** Installs them, and waits until each version is served. */
export async function installUpstreamCrds({ api, kubectl }: ControlPlane, ...sources: UpstreamCrds[]): Promise<void> {
  if (sources.length === 0) return;
  if (!FOLDER) throw new Error(WITHOUT_UPSTREAM_CRDS);
  const crds = sources
    .flatMap((source) => FILES[source])
    .map((file) => parse(readFileSync(join(FOLDER, file), 'utf8')));
  const paths = crds.flatMap(({ spec }) =>
    spec.versions.flatMap((version) => {
      // smi-sdk-go has this version's schema, and serves only the latest.
      version.served ||= version.name === 'v1alpha3';
      return version.served ? `/apis/${spec.group}/${version.name}/${spec.names.plural}` : [];
    }),
  );
  await kubectl.apply(crds, '--server-side');
  for (const path of paths) await waitFor(`${path} to be served`, () => api.get(path));
}

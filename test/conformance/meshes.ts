import { Chart, Testing } from 'cdk8s';
import { Findings, Mesh, MeshDefaults, SmiVersion } from '../../src';
import { rendererOf } from '../../src/compiler/renderers';
import { type Case, kitFor, type Site } from './case';
import { dialectOf } from '../../src/routers/traffic/renderer';

export const MESHES = [
  Mesh.istio(),
  Mesh.gatewayApi(),
  ...Object.values(SmiVersion).map((version) => Mesh.smi({ version })),
].map((mesh) => ({ mesh, ...dialectOf(rendererOf(mesh._config), mesh._config) }));
export type MeshUnderTest = (typeof MESHES)[number];

export const [ISTIO, GATEWAY_API, ...SMI] = MESHES;

export const lacking = ({ features }: MeshUnderTest, { needs }: Case) =>
  needs.filter((feature) => !features.includes(feature));

/** Builds an app in which only the mesh differs. */
export function appOf({ mesh }: MeshUnderTest, build: Case['build'], site: Site) {
  const chart = new Chart(Testing.app(), `shop${site.suffix}`, { namespace: site.namespace });
  MeshDefaults.apply(chart, { mesh });
  build(kitFor(chart, site));
  return {
    chart,
    errors: Findings.of(chart)
      .list()
      .filter(({ severity }) => severity === 'error'),
  };
}

import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { ROUTE_LABEL } from '../../release/api/names';
import type { RouteKind } from '../../release/api/settings';
import type { MeshConfig } from '../../routers/traffic/model';
import type { Mesh } from '../mesh';
import { defaultsOf } from '../synthesis/defaults';

const BY_MESH: Readonly<Record<MeshConfig['kind'], readonly RouteKind[]>> = {
  istio: ['VirtualService'],
  'gateway-api': ['HTTPRoute', 'GRPCRoute'],
  smi: ['TrafficSplit'],
  none: [],
};

/**
 * The kinds of route of the given meshes, or else of those that the app uses. Call it only once the app has been
 * compiled.
 */
export function routeKinds(scope: IConstruct, meshes?: readonly Mesh[]): RouteKind[] {
  const used = new Set<string>(meshes ? meshes.flatMap(kindsOf) : scope.node.root.node.findAll().flatMap(kindsUsedBy));
  const found = Object.values(BY_MESH)
    .filter((kinds) => kinds.some((kind) => used.has(kind)))
    .flat();
  const meshless =
    meshes ?? scope.node.root.node.findAll().some((construct) => defaultsOf(construct).mesh?._config.kind === 'none');
  return found.length > 0 || meshless ? found : [...BY_MESH.istio];
}

const kindsOf = (mesh?: Mesh) => (mesh ? BY_MESH[mesh._config.kind] : []);

function kindsUsedBy(construct: IConstruct): readonly string[] {
  if (!ApiObject.isApiObject(construct)) return kindsOf(defaultsOf(construct).mesh);
  return construct.metadata.getLabel(ROUTE_LABEL) === undefined ? [] : [construct.kind];
}

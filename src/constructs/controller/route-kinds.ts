import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { ROUTE_LABEL } from '../../release/api/names';
import { ROUTE_KINDS } from '../../routers/runtime';
import type { Mesh } from '../mesh';
import { MeshDefaults } from '../mesh-defaults';

const kindsOfRouter = (name?: string): string[] =>
  ROUTE_KINDS.filter(({ router }) => router === name).map(({ kind }) => kind);

/**
 * The kinds of route of the given meshes, or else of those that the app uses. Call it only once the app has been
 * compiled.
 */
export function routeKinds(scope: IConstruct, meshes?: readonly Mesh[]): string[] {
  const used = new Set<string>(meshes ? meshes.flatMap(kindsOf) : scope.node.root.node.findAll().flatMap(kindsUsedBy));
  const routers = new Set(ROUTE_KINDS.filter(({ kind }) => used.has(kind)).map(({ router }) => router));
  const found = [...routers].flatMap(kindsOfRouter);
  const meshless =
    meshes ??
    scope.node.root.node.findAll().some((construct) => MeshDefaults._of(construct).mesh?._config.kind === 'none');
  return found.length > 0 || meshless ? found : kindsOfRouter('istio');
}

const kindsOf = (mesh?: Mesh) => kindsOfRouter(mesh?._config.kind);

function kindsUsedBy(construct: IConstruct): readonly string[] {
  if (!ApiObject.isApiObject(construct)) return kindsOf(MeshDefaults._of(construct).mesh);
  return construct.metadata.getLabel(ROUTE_LABEL) === undefined ? [] : [construct.kind];
}

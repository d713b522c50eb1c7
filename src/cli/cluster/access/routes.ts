import { type Resource, versionsOf } from '../../../kube/resources';
import { ROUTE_RESOURCES, type RouteKind } from '../../../release/api/settings';

/** The kinds of route whose API is among these, each in the version that the controller would use. */
export function servedRoutes(apiVersions: readonly string[]): Map<RouteKind, Resource> {
  return new Map(
    (Object.keys(ROUTE_RESOURCES) as RouteKind[]).flatMap((kind) => {
      const resource = versionsOf(kind).find(({ apiVersion }) => apiVersions.includes(apiVersion));
      return resource ? [[kind, resource] as const] : [];
    }),
  );
}

import type { Resource } from '../../../kube/resources';
import { ROUTE_KINDS, type RouteKind } from '../../../routers/runtime';

/** The kinds of route whose API is among these, each in the version that the controller would use. */
export function servedRoutes(apiVersions: readonly string[]): Map<RouteKind, Resource> {
  return new Map(
    ROUTE_KINDS.flatMap((kind) => {
      const resource = kind.versions.find(({ apiVersion }) => apiVersions.includes(apiVersion));
      return resource ? [[kind, resource] as const] : [];
    }),
  );
}

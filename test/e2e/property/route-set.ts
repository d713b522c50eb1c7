/** Manifests for the services `web-<id>` and `api-<id>` and the host `set-<id>.test`. No two sets share a host. */
export interface RouteSet {
  readonly id: number;
  readonly objects: any[];
  trace(request: any): any;
}

export const sourcesOf = (objects: any[]) =>
  objects.map((object) => ({
    place: object.metadata.name,
    apiVersion: object.apiVersion,
    kind: object.kind,
    read: () => object,
  }));

export const istio = (kind: string, name: string, namespace: string, spec: object) => ({
  apiVersion: 'networking.istio.io/v1',
  kind,
  metadata: { name, namespace },
  spec,
});

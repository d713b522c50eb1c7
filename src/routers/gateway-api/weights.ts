import { ROLE_HEADER } from '../../release/api/names';
import { roleIn } from '../../controller/routes/roles';
import type { RouteApi } from '../../controller/routes/route-api';

interface Reference {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name: string;
  readonly port?: number;
}

interface Filter {
  readonly requestHeaderModifier?: { readonly set?: readonly { readonly name: string; readonly value: string }[] };
  readonly requestMirror?: { readonly backendRef: Reference; readonly percent?: number };
}

interface Spec {
  readonly rules?: readonly {
    readonly filters?: readonly Filter[];
    readonly backendRefs?: readonly (Reference & { readonly weight?: number; readonly filters?: readonly Filter[] })[];
  }[];
}

/** For HTTPRoute and GRPCRoute alike. */
export const gatewayApiRoutes: RouteApi = {
  splits({ metadata, spec = {} }) {
    return ((spec as Spec).rules ?? []).map((rule, n) =>
      (rule.backendRefs ?? []).map(({ weight = 1, filters = [], ...backend }, i) => {
        const header = filters
          .flatMap((filter) => filter.requestHeaderModifier?.set ?? [])
          .find(({ name }) => name === ROLE_HEADER);
        return {
          service: serviceOf(backend, metadata.namespace),
          variant: `${backend.port ?? ''}`,
          weight,
          path: `/spec/rules/${n}/backendRefs/${i}`,
          ...roleIn(rule, `/spec/rules/${n}`, header?.value),
        };
      }),
    );
  },

  mirrors({ metadata, spec = {} }) {
    return ((spec as Spec).rules ?? []).flatMap(({ filters = [] }, n) =>
      filters.flatMap(({ requestMirror: mirror }, i) => {
        const path = `/spec/rules/${n}/filters/${i}/requestMirror/percent`;
        if (mirror?.percent === undefined) return [];
        return [{ service: serviceOf(mirror.backendRef, metadata.namespace), percent: mirror.percent, path }];
      }),
    );
  },
};

/** A backend of another kind keeps its place in the list, under a name that no Service has. */
function serviceOf(reference: Reference, routeNamespace: string): string {
  const { group = '', kind = 'Service', namespace = routeNamespace, name } = reference;
  return group === '' && kind === 'Service' ? `${namespace}/${name}` : `${group}/${kind}/${namespace}/${name}`;
}

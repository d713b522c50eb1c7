import type { RouteApi } from '../../controller/routes/route-api';

interface Spec {
  readonly backends?: readonly { readonly service: string; readonly weight: number }[];
}

/** A TrafficSplit is one split, over every port, among Services of its own namespace. */
export const trafficSplits: RouteApi = {
  splits({ metadata, spec = {} }) {
    const { backends = [] } = spec as Spec;
    return [
      backends.map(({ service, weight }, i) => ({
        service: `${metadata.namespace}/${service}`,
        variant: '',
        weight,
        path: `/spec/backends/${i}`,
      })),
    ];
  },
  mirrors: () => [],
};

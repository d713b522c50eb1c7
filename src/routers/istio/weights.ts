import { ROLE_HEADER } from '../../release/api/names';
import { roleIn } from '../../controller/routes/roles';
import type { RouteApi } from '../../controller/routes/route-api';

interface Rule {
  readonly route?: readonly {
    readonly destination?: {
      readonly host?: string;
      readonly subset?: string;
      readonly port?: { readonly number?: number };
    };
    readonly weight?: number;
    readonly headers?: { readonly request?: { readonly set?: Readonly<Record<string, string>> } };
  }[];
  readonly mirrors?: readonly {
    readonly destination?: { readonly host?: string };
    readonly percentage?: { readonly value?: number };
  }[];
}

type Spec = Partial<Record<string, readonly Rule[]>>;

const PROTOCOLS = ['http', 'tls', 'tcp'] as const;

export const virtualServices: RouteApi = {
  splits({ metadata, spec = {} }) {
    return PROTOCOLS.flatMap((protocol) =>
      ((spec as Spec)[protocol] ?? []).map((rule, n) =>
        (rule.route ?? []).map(({ destination = {}, weight = 0, headers }, i) => ({
          service: serviceOf(destination.host ?? '', metadata.namespace),
          variant: `${destination.port?.number ?? ''}/${destination.subset ?? ''}`,
          weight,
          path: `/spec/${protocol}/${n}/route/${i}`,
          ...roleIn(rule, `/spec/${protocol}/${n}`, headers?.request?.set?.[ROLE_HEADER]),
        })),
      ),
    );
  },

  mirrors({ metadata, spec = {} }) {
    return ((spec as Spec).http ?? []).flatMap(({ mirrors = [] }, n) =>
      mirrors.flatMap(({ destination, percentage }, i) => {
        const service = serviceOf(destination?.host ?? '', metadata.namespace);
        return percentage
          ? [{ service, percent: percentage.value ?? 0, path: `/spec/http/${n}/mirrors/${i}/percentage/value` }]
          : [];
      }),
    );
  },
};

/** Istio expands a host only if it has no dot. Any other host names a Service only in full. */
function serviceOf(host: string, routeNamespace: string): string {
  const [name, namespace, svc, ...domain] = host.split('.');
  if (namespace === undefined) return `${routeNamespace}/${name}`;
  return svc === 'svc' && domain.length > 0 ? `${namespace}/${name}` : host;
}

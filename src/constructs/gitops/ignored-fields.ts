// What the controller edits, as jq paths. Argo CD deletes them from the manifest and from the live object before it
// compares the two.
import { routeKindNamed } from '../../routers/runtime';
import {
  APPLIED_ANNOTATION,
  FLUX_ANNOTATION,
  FLUX_HOLD_ANNOTATION,
  RELEASE_ANNOTATION,
  REVISION_LABEL,
  ROLE_HEADER,
  ROUTE_LABEL,
} from '../../release/api/names';
import { CONTROLLER_NAME } from '../../release/api/settings';

const STEPPED = `select(.metadata.labels["${ROUTE_LABEL}"] != null)`;

/** Of a Service's name, or its host. */
const IS_CANARY = '(. // "" | test("^[^.]+-canary($|[.])"))';

/**
 * Of a list of destinations: each canary's weight and the one before it. A pair that hands out cookies has a third
 * before those.
 */
const weights = (name: string, role = 'null') =>
  `. as $all | range(1; length) as $i | select($all[$i]${name} | ${IS_CANARY})` +
  ` | (.[$i], .[$i - 1], (select($i > 1 and ($all[$i] | ${role}) == "new-users") | .[$i - 2])) | .weight`;

const STAMPS = '.. | select(type == "string" and test("=mesh-(stable|canary)-[0-9a-z]{10}"))';

const GATEWAY_ROLE = `[.filters[]?.requestHeaderModifier.set[]? | select(.name == "${ROLE_HEADER}") | .value][0]`;
const GATEWAY_API = [
  `.spec.rules[]?.backendRefs | arrays | ${weights('.name', GATEWAY_ROLE)}`,
  `.spec.rules[]?.filters[]?.requestMirror | select(.backendRef.name | ${IS_CANARY}) | .percent`,
  `.spec.rules[]? | ${STAMPS}`,
];

const IN_ROUTES: Record<string, readonly string[]> = {
  VirtualService: [
    `.spec | (.http, .tls, .tcp) | .[]?.route | arrays | ${weights('.destination.host', `.headers.request.set["${ROLE_HEADER}"]`)}`,
    `.spec.http[]?.mirrors[]? | select(.destination.host | ${IS_CANARY}) | .percentage.value`,
    `.spec.http[]? | ${STAMPS}`,
  ],
  HTTPRoute: GATEWAY_API,
  GRPCRoute: GATEWAY_API,
  TrafficSplit: [`.spec.backends | arrays | ${weights('.service')}`],
};

const annotation = (key: string) => `.metadata.annotations["${key}"]`;
const HOLDS_FLUX = annotation(FLUX_HOLD_ANNOTATION);

/** One expression, because it deletes the annotations that it tests. */
const FENCE =
  `select(${annotation(RELEASE_ANNOTATION)} != null) | (.spec.selector["${REVISION_LABEL}"], ${annotation(RELEASE_ANNOTATION)},` +
  ` ${annotation(APPLIED_ANNOTATION)}, (select(${HOLDS_FLUX} != null) | (${HOLDS_FLUX}, ${annotation(FLUX_ANNOTATION)})))`;

export function ignoredFields(): {
  group: string;
  kind: string;
  jqPathExpressions: string[];
  managedFieldsManagers?: string[];
}[] {
  return [
    // An override changes fields that the manifest has too, and only their manager tells it from an edit that should
    // show.
    { group: '', kind: 'Service', jqPathExpressions: [FENCE], managedFieldsManagers: [CONTROLLER_NAME] },
    ...Object.entries(IN_ROUTES).map(([kind, paths]) => ({
      group: routeKindNamed(kind).group,
      kind,
      jqPathExpressions: paths.map((path) => `${STEPPED} | ${path}`),
    })),
  ];
}

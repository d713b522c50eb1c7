// What the controller edits, as jq paths. Argo CD deletes them from the manifest and from the live object before it
// compares the two.
import { ROUTERS } from '../../routers';
import { ROUTE_KINDS } from '../../routers/runtime';
import {
  APPLIED_ANNOTATION,
  FLUX_ANNOTATION,
  FLUX_HOLD_ANNOTATION,
  RELEASE_ANNOTATION,
  REVISION_LABEL,
  ROUTE_LABEL,
} from '../../release/api/names';
import { CONTROLLER_NAME } from '../../release/api/settings';

const STEPPED = `select(.metadata.labels["${ROUTE_LABEL}"] != null)`;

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
    ...ROUTE_KINDS.map(({ router, group, kind }) => ({
      group,
      kind,
      jqPathExpressions: ROUTERS[router].steppedFields.map((path) => `${STEPPED} | ${path}`),
    })),
  ];
}

// Istio's own API: VirtualService, with DestinationRule and ServiceEntry.
import { LANES_ANNOTATION, REVISION_LABEL, ROLE_HEADER } from '../../release/api/names';
import type { Router } from '../router';
import { COOKIE_STAMPS, IS_CANARY, pairWeights } from '../common/argo-cd-paths';
import { DESTINATION_RULE, GATEWAY, SERVICE_ENTRY, VIRTUAL_SERVICE } from './kinds';
import { api } from './parse';
import { renderer } from './render';
import { adoptVirtualService } from './render/adopt';
import { withLanes } from './render/lanes';
import { IGNORED } from './rules/ignored';
import { REJECTED } from './rules/rejected';
import { ROUTING } from './rules/routing';
import { clusterDomainIn } from './services';
import { reachesOtherPods } from './subsets';
import { summarize } from './summary';
import { tracer } from './trace';

const ROLE = `.headers.request.set["${ROLE_HEADER}"]`;

export const router: Router = {
  ...api,
  name: 'Istio',
  renderer,
  writtenKinds: [VIRTUAL_SERVICE, DESTINATION_RULE, SERVICE_ENTRY],
  otherKinds: [GATEWAY],
  steppedFields: [
    `.spec | (.http, .tls, .tcp) | .[]?.route | ${pairWeights('.destination.host', ROLE)}`,
    `.spec.http[]?.mirrors[]? | select(.destination.host | ${IS_CANARY}) | .percentage.value`,
    `.spec.http[]? | ${COOKIE_STAMPS}`,
    `select(.metadata.annotations["${LANES_ANNOTATION}"]) | .spec | (.http, .tls, .tcp) | .[]?.match[]?` +
      ` | .sourceLabels | objects | .["${REVISION_LABEL}"]`,
  ],
  rules: [...REJECTED, ...IGNORED, ...ROUTING],
  tracer,
  summarize,
  adopt: adoptVirtualService,
  withLanes,
  clusterDomainIn,
  reachesOtherPods,
};

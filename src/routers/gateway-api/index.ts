// Gateway API's HTTPRoute and GRPCRoute, on a Gateway or on a Service.
import { ROLE_HEADER } from '../../release/api/names';
import type { Router } from '../router';
import { COOKIE_STAMPS, IS_CANARY, pairWeights } from '../common/argo-cd-paths';
import { GATEWAY, GRPC_ROUTE, HTTP_ROUTE, REFERENCE_GRANT } from './kinds';
import { api } from './parse';
import { renderer } from './render';
import { adoptApiRoute } from './render/adopt';
import { RULES } from './rules';
import { summarize } from './summary';
import { tracer } from './trace';

const ROLE = `[.filters[]?.requestHeaderModifier.set[]? | select(.name == "${ROLE_HEADER}") | .value][0]`;

export const router: Router = {
  ...api,
  name: 'Gateway API',
  renderer,
  writtenKinds: [HTTP_ROUTE, GRPC_ROUTE],
  otherKinds: [GATEWAY, REFERENCE_GRANT],
  steppedFields: [
    `.spec.rules[]?.backendRefs | ${pairWeights('.name', ROLE)}`,
    `.spec.rules[]?.filters[]?.requestMirror | select(.backendRef.name | ${IS_CANARY}) | .percent`,
    `.spec.rules[]? | ${COOKIE_STAMPS}`,
  ],
  rules: RULES,
  tracer,
  summarize,
  adopt: adoptApiRoute,
};

import { invalidCors } from './invalid-cors';
import { invalidDestination } from './invalid-destination';
import { invalidDirectResponse } from './invalid-direct-response';
import { invalidDuration } from './invalid-duration';
import { invalidExport } from './invalid-export';
import { invalidFault } from './invalid-fault';
import { invalidGateway } from './invalid-gateway';
import { invalidHeaderChange } from './invalid-header-change';
import { invalidHost } from './invalid-host';
import { invalidMatch } from './invalid-match';
import { invalidRedirect } from './invalid-redirect';
import { invalidRegex } from './invalid-regex';
import { invalidRetries } from './invalid-retries';
import { invalidRewrite } from './invalid-rewrite';
import { invalidServiceEntry } from './invalid-service-entry';
import { invalidSubset } from './invalid-subset';
import { invalidTls } from './invalid-tls';
import { invalidTrafficPolicy } from './invalid-traffic-policy';
import { malformedRoute } from './malformed-route';
import { overlappingHosts } from './overlapping-hosts';
import { wildcardMeshHost } from './wildcard-mesh-host';

/** What istiod's webhook refuses. */
export const REJECTED = [
  invalidCors,
  invalidDestination,
  invalidDirectResponse,
  invalidDuration,
  invalidExport,
  invalidFault,
  invalidGateway,
  invalidHeaderChange,
  invalidHost,
  invalidMatch,
  invalidRedirect,
  invalidRegex,
  invalidRetries,
  invalidRewrite,
  invalidServiceEntry,
  invalidSubset,
  invalidTls,
  invalidTrafficPolicy,
  malformedRoute,
  overlappingHosts,
  wildcardMeshHost,
];

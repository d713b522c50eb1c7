import { conflictingFilters } from './conflicting-filters';
import { invalidRouteValue } from './invalid-route-value';
import { missingReferenceGrant } from './missing-reference-grant';
import { repeatedParent } from './repeated-parent';
import { routeOverLimit } from './route-over-limit';
import { ungroupedServiceParent } from './ungrouped-service-parent';
import { unweightedPair } from './unweighted-pair';

/** Faults that only HTTPRoutes and GRPCRoutes can have. */
export const GATEWAY_API = [
  conflictingFilters,
  invalidRouteValue,
  missingReferenceGrant,
  repeatedParent,
  routeOverLimit,
  ungroupedServiceParent,
  unweightedPair,
];

import { invalidRegexRule, partialRegexRule } from '../../common/common-rules';
import { isRegex } from '../parse';
import { apiConditions } from '../routes';
import { conflictingFilters } from './conflicting-filters';
import { invalidRouteValue } from './invalid-route-value';
import { missingPort } from './missing-port';
import { missingReferenceGrant } from './missing-reference-grant';
import { noCatchAll } from './no-catch-all';
import { repeatedParent } from './repeated-parent';
import { routeOverLimit } from './route-over-limit';
import { ungroupedServiceParent } from './ungrouped-service-parent';
import { unreachable } from './unreachable';
import { unweightedPair } from './unweighted-pair';

const invalidRegex = invalidRegexRule((manifests) =>
  apiConditions(manifests).flatMap(({ at }) => (isRegex(at) ? at.pick('value', 'service', 'method') : [])),
);

export const RULES = [
  conflictingFilters,
  invalidRegex,
  invalidRouteValue,
  missingPort,
  missingReferenceGrant,
  noCatchAll,
  partialRegexRule(apiConditions, 'value'),
  repeatedParent,
  routeOverLimit,
  ungroupedServiceParent,
  ...unreachable,
  unweightedPair,
];

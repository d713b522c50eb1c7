import { partialRegexRule } from '../../../common/common-rules';
import { httpConditions } from '../../virtual-services';
import { ambiguousPort } from './ambiguous-port';
import { contestedGatewayHost } from './contested-gateway-host';
import { duplicateMeshHost } from './duplicate-mesh-host';
import { emptySubset, unmatchedSubset } from './empty-subset';
import { flaggerBypass } from './flagger-bypass';
import { hostNotOnGateway } from './host-not-on-gateway';
import { httpToOpaquePort } from './http-to-opaque-port';
import { ambiguousLane, laneBypass } from './lanes';
import { missingPort } from './missing-port';
import { missingSubset } from './missing-subset';
import { nestedMeshHost } from './nested-mesh-host';
import { noCatchAll } from './no-catch-all';
import { revisionSubset } from './revision-subset';
import { rootNamespaceRule } from './root-namespace-rule';
import { subsetBypass } from './subset-bypass';
import { unreachable } from './unreachable';

/** Traffic that does not go where its author meant it to. */
export const ROUTING = [
  ambiguousLane,
  ambiguousPort,
  contestedGatewayHost,
  duplicateMeshHost,
  emptySubset,
  flaggerBypass,
  hostNotOnGateway,
  httpToOpaquePort,
  laneBypass,
  missingPort,
  missingSubset,
  nestedMeshHost,
  noCatchAll,
  partialRegexRule(httpConditions, 'regex'),
  revisionSubset,
  rootNamespaceRule,
  subsetBypass,
  unmatchedSubset,
  ...unreachable,
];

import { ambiguousPort } from './ambiguous-port';
import { canaryBypass } from './canary-bypass';
import { contestedGatewayHost } from './contested-gateway-host';
import { duplicateMeshHost } from './duplicate-mesh-host';
import { emptySubset, unmatchedSubset } from './empty-subset';
import { hostNotOnGateway } from './host-not-on-gateway';
import { httpToOpaquePort } from './http-to-opaque-port';
import { ingressBypass } from './ingress-bypass';
import { missingPort } from './missing-port';
import { missingSubset } from './missing-subset';
import { nestedMeshHost } from './nested-mesh-host';
import { noCatchAll } from './no-catch-all';
import { partialRegex } from './partial-regex';
import { revisionSubset } from './revision-subset';
import { rootNamespaceRule } from './root-namespace-rule';
import { serviceBypass } from './service-bypass';
import { subsetBypass } from './subset-bypass';
import { unreachableMatch } from './unreachable-match';
import { unreachableRule } from './unreachable-rule';

/** Traffic that does not go where its author meant it to. */
export const ROUTING = [
  ambiguousPort,
  canaryBypass,
  contestedGatewayHost,
  duplicateMeshHost,
  emptySubset,
  hostNotOnGateway,
  httpToOpaquePort,
  ingressBypass,
  missingPort,
  missingSubset,
  nestedMeshHost,
  noCatchAll,
  partialRegex,
  revisionSubset,
  rootNamespaceRule,
  serviceBypass,
  subsetBypass,
  unmatchedSubset,
  unreachableMatch,
  unreachableRule,
];

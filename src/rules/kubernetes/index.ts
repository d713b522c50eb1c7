import { conflictingProtocols } from './conflicting-protocols';
import { deploymentReleasedTwice } from './deployment-released-twice';
import { duplicateObject } from './duplicate-object';
import { exclusivePods } from './exclusive-pods';
import { exclusiveVolume } from './exclusive-volume';
import { groupAcrossWaves, splitGroup } from './groups';
import { jobsNotAllowed, unusableJobTemplate } from './jobs';
import { memoryAutoscaler } from './memory-autoscaler';
import { minAvailableBudget } from './min-available-budget';
import { noRevisionHistory } from './no-revision-history';
import { overlappingDeployments } from './overlapping-deployments';
import { recreateStrategy } from './recreate-strategy';
import { rivalRollout } from './rival-rollout';
import { sharedPodPort } from './shared-pod-port';
import { sharedService } from './shared-service';
import { tooLargeToApply, tooLargeToStore } from './too-large';
import { unknownSource } from './unknown-source';
import { unstatedProtocol } from './unstated-protocol';
import { verticalAutoscaler } from './vertical-autoscaler';

/** Workloads, Services and the limits of the API server. */
export const KUBERNETES = [
  conflictingProtocols,
  deploymentReleasedTwice,
  duplicateObject,
  exclusivePods,
  exclusiveVolume,
  groupAcrossWaves,
  jobsNotAllowed,
  memoryAutoscaler,
  minAvailableBudget,
  noRevisionHistory,
  overlappingDeployments,
  recreateStrategy,
  rivalRollout,
  sharedPodPort,
  sharedService,
  splitGroup,
  tooLargeToApply,
  tooLargeToStore,
  unknownSource,
  unstatedProtocol,
  unusableJobTemplate,
  verticalAutoscaler,
];

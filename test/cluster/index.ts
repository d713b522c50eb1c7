// `suite.ts` is left out, because it loads only under Jest.
export { type Cluster, type ClusterOptions, startCluster } from './cluster';
export { waitFor } from './host/wait';
export { pathOf } from './kubernetes/api';
export type { ApiCall, ApiProxy } from './kubernetes/api-proxy';
export { isUnschedulable } from './kubernetes/scheduler';
export type * from './kubernetes/types';
export { installUpstreamCrds } from './kubernetes/upstream-crds';
export type { Envoy } from './mesh/envoy';
export type { Gateway } from './mesh/gateway';
export { hostOf, type ServicePort, type Sidecar } from './mesh/sidecar';
export { WAYPOINT } from './metrics/series';
export { Scenario } from './scenario';
export { call, type Sample, type Target } from './traffic/client';
export type { Load } from './traffic/load';
export { Samples } from './traffic/samples';
export { EXIT, type Fault } from './traffic/workload-config';

import { snapshotOf } from '../../../src/cli/cluster/snapshot';
import { deploymentView, releaseView, replicaSetView } from '../../../src/kube/views';
import { SPEC_DEFAULTS } from '../../../src/release/api/spec';
import { recordOf, templateText } from '../../../src/release/template';

export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();

export const metadata = (name: string, more = {}) => ({
  name,
  namespace: 'shop',
  uid: name,
  resourceVersion: '1',
  generation: 2,
  creationTimestamp: ago(90_000),
  ...more,
});
export const template = (version: string, labels = {}) => ({
  metadata: { labels: { app: 'web', ...labels } },
  spec: { containers: [{ name: 'main', image: `web:${version}` }] },
});
export const deployment = (version: string): any => ({
  metadata: metadata('web'),
  spec: { paused: true, replicas: 4, selector: { matchLabels: { app: 'web' } }, template: template(version) },
});
export const revisionOf = (version: string) => deploymentView(deployment(version)).fingerprint;

const target = { deployment: 'web', stableService: 'web', canaryService: 'web-canary' };
export const STABLE = recordOf('adopted', templateText(template('v1')), 'Adopted', true);

export const attempt = (version: string, more = {}) => ({
  id: 'a',
  purpose: 'Canary',
  revision: revisionOf(version),
  target,
  stage: 'Stepping',
  step: 1,
  fencedServices: [],
  sharedServices: [],
  clock: { running: true, since: ago(10), elapsedMillis: 5000 },
  ...more,
});

export const release = (status = {}, { spec = {}, ...more }: any = {}): any => ({
  metadata: metadata('web', more),
  spec: {
    ...SPEC_DEFAULTS,
    target,
    checks: [],
    steps: [10, 20, 30].map((weight) => ({ weight, durationSeconds: 60 })),
    ...spec,
  },
  status: {
    observedGeneration: 2,
    phase: 'Stable',
    reason: 'Adopted',
    message: 'It is stable.',
    revision: 'adopted',
    stable: STABLE,
    ...status,
  },
});

export const replicaSet = (version: string, revision: string, replicas: number, more: object): any => ({
  metadata: metadata(`web-${revision}`, more),
  spec: { replicas, template: template(version, { 'pod-template-hash': revision }) },
  status: { availableReplicas: replicas },
});

/** A release whose stable revision is v1, over a Deployment that asks for a version. */
export function snapshot(version: string, object = release()) {
  const annotations = { 'cdk8s-mesh.dev/release': 'web', 'cdk8s-mesh.dev/attempt': 'a' };
  const sets = [
    replicaSet('v1', 'adopted', 4, { ownerReferences: [{ name: 'web', uid: 'web', controller: true }] }),
    ...(object.status.attempt ? [replicaSet('v2', revisionOf('v2'), 1, { annotations })] : []),
  ];
  return snapshotOf(releaseView(object), deploymentView(deployment(version)), sets.map(replicaSetView));
}

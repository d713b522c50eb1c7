// The model cluster as the controller sees it. Objects are written out, because spreading them took half of a history's
// time.
import { REVISION_LABEL } from '../../../src/release/api/names';
import type { Observed } from '../../../src/release/observed';
import { lastApplied } from '../../../src/release/services/applied';
import { splitsOf } from './lanes';
import { labelsOf } from './services';
import { textOf, type World } from './world';

export type Seen = Omit<Observed, 'answers'>;

const namespace = 'shop';
const labels = { app: 'web' };
const QUOTA_REFUSAL =
  'pods "web-x" is forbidden: exceeded quota: pods, requested: pods=1, used: pods=9, limited: pods=9';

/** Another workload in the namespace, in the middle of its own release. */
const BYSTANDERS = {
  service: {
    namespace: 'shop',
    name: 'db',
    resourceVersion: '1',
    selector: { app: 'db' },
    ports: [],
    fence: 'x',
    fencedBy: 'db',
    ownership: { index: 0, entries: 2 },
  },
  replicaSet: {
    namespace: 'shop',
    name: 'db-y',
    resourceVersion: '1',
    revision: 'y',
    fingerprint: 'y',
    labels: {},
    release: 'db',
    replicas: 1,
    available: 1,
  },
};

const destination = (name: string, weight: number, role?: 'testers') => ({
  service: `shop/${name}`,
  variant: '80/',
  weight,
  path: `/${role ?? 'all'}/${name}`,
  role,
});
const ownership = (touched: boolean) => (touched ? { index: 1, entries: 2 } : undefined);
const lastEdit = (at?: number) => (at ? { at, by: 'kubectl' } : undefined);

export function observe(world: World): Seen {
  const { route } = world;
  const { image, replicas, paused, exists } = world.deployment;
  const deployment = {
    namespace,
    name: 'web',
    resourceVersion: '0',
    uid: 'uid',
    paused,
    group: world.deployment.group,
    replicas,
    maxReplicas: world.maxReplicas,
    maxUnavailable: Math.floor(replicas / 4),
    recreates: world.deployment.maxSurge === 'Recreate',
    minReadySeconds: 0,
    revisionHistoryLimit: 10,
    selector: { matchLabels: labels },
    podLabels: labelsOf(image),
    template: textOf(image).template,
    fingerprint: textOf(image).fingerprint,
  };
  const replicaSets = world.replicaSets.map((set, createdAt) => ({
    namespace,
    name: `web-${set.revision}`,
    resourceVersion: `${set.version}`,
    revision: set.revision,
    createdAt,
    template: textOf(set.image).template,
    fingerprint: textOf(set.image).fingerprint,
    labels: set.owned ? { ...labelsOf(set.image), [REVISION_LABEL]: set.revision } : {},
    ownerUid: set.owned ? 'uid' : undefined,
    release: set.ours ? world.release.name : undefined,
    attempt: set.attempt,
    replicas: set.replicas,
    pods: set.pods.length + (set.pending ?? 0),
    available: Math.min(set.replicas, world.available(set)),
    empty: set.replicas === 0 && set.pods.length === 0,
    desiredReplicas: set.sizedFor?.replicas?.toString(),
    failure: set.refused ? QUOTA_REFUSAL : undefined,
  }));
  const services = world.services.map(
    ({ name, version, fence, fencedBy, touched, editedAt, selector, ports, annotation }) => ({
      namespace,
      name,
      resourceVersion: `${version}`,
      fence,
      fencedBy: fencedBy === 'web' ? world.release.name : fencedBy,
      ownership: ownership(touched),
      lastEdit: lastEdit(editedAt),
      ...lastApplied({ selector, ports }, annotation),
    }),
  );
  const virtualService = {
    namespace,
    name: 'web',
    resourceVersion: `${route.version}`,
    kind: 'VirtualService',
    ownership: ownership(route.touched),
    lastEdit: lastEdit(route.editedAt),
    mirrors: [{ service: 'shop/web-canary', percent: route.mirror, path: '/mirror' }],
    splits: [
      ...splitsOf(world.lanes),
      [destination('web', 100 - route.testers, 'testers'), destination('web-canary', route.testers, 'testers')],
      [destination('web', 100 - route.weight), destination('web-canary', route.weight)],
      [destination('db', 60), destination('db-canary', 40)],
    ],
  };
  return {
    release: { ...world.release },
    deployment: exists ? deployment : undefined,
    replicaSets: [...replicaSets, BYSTANDERS.replicaSet as never],
    services: [...services, BYSTANDERS.service],
    routes: route.exists ? [virtualService] : [],
    watchedNamespaces: [],
    watchedRouteKinds: ['VirtualService'],
  };
}

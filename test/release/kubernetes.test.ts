// The model's Deployment controller, against the sizes that a real controller manager chose.
import { type Setup, World } from './model/world';

/** A paused Deployment that has just been handed a ReplicaSet with its template. */
function withCanary(replicas: number, canary: number, setup: Setup) {
  const world = World.running(replicas, setup);
  world.deployment.image = 'v2';
  const sizedFor = { replicas, maxReplicas: world.maxReplicas };
  world.add({ revision: 'v2', image: 'v2', replicas: canary, sizedFor, owned: true, ours: true });
  return world;
}

/** Stable and canary sizes, once the pods have started. */
function sizes(world: World): string {
  world.settle();
  world.now += 10_000;
  world.settle();
  return world.replicaSets.map(({ replicas }) => replicas).join('+');
}

test.each([
  [10, 2, 2, '10+2 8+4 6+6 4+8 0+10'],
  [20, 5, 5, '20+5 15+10 10+15 0+20'],
  [4, 0, 1, '3+1 2+2 1+3 0+4'],
  [1, 1, 1, '0+1'],
])('writes to the smaller ReplicaSet move %i replicas with a surge of %i', (replicas, maxSurge, batch, expected) => {
  const world = withCanary(replicas, batch, { maxSurge });
  const [stable, canary] = world.replicaSets;
  const seen = [sizes(world)];
  while (stable.replicas > 0 && seen.length < 10) {
    if (canary.replicas + batch <= stable.replicas) canary.replicas += batch;
    else stable.replicas -= batch;
    seen.push(sizes(world));
  }
  expect(seen.join(' ')).toBe(expected);
});

test('a canary that is larger than the surge takes pods from the stable revision', () => {
  expect(sizes(withCanary(10, 5, { maxSurge: 2 }))).toBe('7+5');
});

test('a write to the larger ReplicaSet is undone', () => {
  const world = withCanary(10, 2, { maxSurge: 2 });
  world.replicaSets[0].replicas = 8;
  expect(sizes(world)).toBe('10+2');
});

test.each([
  [22, '16+8'],
  [4, '4+2'],
  [0, '0+0'],
])('a resize to %i is spread over both', (replicas, expected) => {
  const world = withCanary(10, 4, { maxSurge: 2 });
  expect(sizes(world)).toBe('8+4');
  world.deployment.replicas = replicas;
  expect(sizes(world)).toBe(expected);
});

test('a resize to 1 leaves only the canary, for good', () => {
  const world = withCanary(10, 4, { maxSurge: 2 });
  sizes(world);
  world.deployment.replicas = 1;
  expect(sizes(world)).toBe('0+1');
  world.deployment.replicas = 10;
  expect(sizes(world)).toBe('0+10');
});

test.each([
  ['a quota refuses pods', { quota: 5 }, { refused: true, pending: 0 }],
  ['full nodes leave pods pending', { nodes: 5 }, { refused: false, pending: 1 }],
])('%s until removed pods are gone', (_what, room, waiting) => {
  const world = withCanary(4, 1, { maxSurge: 1, drainMillis: 5000, ...room });
  const canary = world.replicaSets[1];
  sizes(world);
  canary.replicas = 2;
  world.settle();
  expect(canary).toMatchObject({ ...waiting, pods: { length: 1 } });
  sizes(world);
  expect(canary).toMatchObject({ refused: false, pending: 0, pods: { length: 2 } });
});

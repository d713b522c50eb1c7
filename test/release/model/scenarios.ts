// The cluster and the spec that a random history starts from.
import type { ReleaseSpec, StepSpec } from '../../../src/release/api/spec';
import type { seeded } from '../../support/random';
import { Run } from './run';
import { Service, type Targeting } from './services';
import { type Setup, World } from './world';

type Random = ReturnType<typeof seeded>;

export const SCENARIOS = ['routes', 'withinMaxSurge', 'no room', 'pod shares', 'worker'] as const;
export type Scenario = (typeof SCENARIOS)[number];

const DEADLINES = { settleSeconds: 4, progressDeadlineSeconds: 40 };

export function randomRun(scenario: Scenario, random: Random): Run {
  const world = randomWorld(scenario, random);
  if (world.replicaSets.length > 0 && random.chance(0.5)) {
    const image = random.pick(['v0', 'v2']);
    const idle = { revision: `k8s-${image}`, image, replicas: 0, pods: [], owned: true, ours: false, version: 0 };
    world.replicaSets.unshift(idle);
  }
  const targeting = random.pick<Targeting>(['number', 'name', 'omitted']);
  const names = ['web', 'web-canary', ...(random.chance(0.3) ? ['admin'] : [])];
  world.services = scenario === 'worker' ? [] : names.map((name) => new Service(name, targeting));
  world.flux = random.chance(0.2);
  const bakeSeconds = random.pick([0, 0, 10]);
  const evidenceDeadlineSeconds = random.pick([20, 20, 170]);
  const steps = randomSteps(scenario, random, [20, 50]);
  const spec: Partial<ReleaseSpec> = { steps, evidenceDeadlineSeconds, ...DEADLINES };
  const withinMaxSurge = splitsByPods(scenario) ? random.chance(0.6) : scenario === 'withinMaxSurge';
  // A bake time needs the old pods, and a way to keep work from them.
  const bakes = !withinMaxSurge && scenario !== 'worker';
  return new Run(world, { ...spec, withinMaxSurge, bakeSeconds: bakes ? bakeSeconds : 0 });
}

export function randomSteps(scenario: Scenario, random: Random, weights: number[]): StepSpec[] {
  return weights.map((weight) => ({
    weight,
    durationSeconds: 8,
    testers: !splitsByPods(scenario) && random.chance(0.3),
    mirror: splitsByPods(scenario) ? 0 : random.pick([0, 0, 20]),
    approval: random.chance(scenario === 'routes' ? 0.25 : 0.1),
  }));
}

const splitsByPods = (scenario: Scenario) => scenario === 'pod shares' || scenario === 'worker';

function randomWorld(scenario: Scenario, random: Random): World {
  if (scenario === 'routes') return random.chance(0.85) ? World.running(random.pick([1, 2, 4, 10])) : new World();
  const replicas = random.pick([1, 2, 3, 4, 6, 10]);
  const tight = scenario === 'no room' || random.chance(0.25);
  const setup: Setup = {
    workload: scenario === 'worker' ? 'worker' : scenario === 'pod shares' ? 'unrouted' : 'routed',
    maxSurge: random.pick<Setup['maxSurge']>(['25%', '25%', '25%', 0, 1, 2, '100%', 'Recreate']),
    drainMillis: random.pick([0, 3000]),
    ...(tight && { [random.pick(['quota', 'nodes'])]: replicas + random.pick([0, 1, 1, 1, 2, 3]) }),
  };
  return random.chance(0.95) ? World.running(replicas, setup) : new World(setup);
}

// The members, specs and cap that a random history of a group starts from.
import type { StepSpec } from '../../../src/release/api/spec';
import type { seeded } from '../../support/random';
import { GroupRun } from './group';
import type { MemberSetup } from './group-member';

type Random = ReturnType<typeof seeded>;

export const GROUP_SCENARIOS = ['together', 'in order', 'lanes'] as const;
export type GroupScenario = (typeof GROUP_SCENARIOS)[number];

const NAMES = ['front', 'back', 'store', 'audit'];
const DEADLINES = { settleSeconds: 4, progressDeadlineSeconds: 40, evidenceDeadlineSeconds: 20 };

/** The last release may be outside the group, where it competes for the cap until a commit adds it. */
export function randomGroup(scenario: GroupScenario, random: Random): GroupRun {
  const names = NAMES.slice(0, random.pick([2, 3, 3, 4]));
  return new GroupRun(Object.fromEntries(names.map((name) => [name, randomMember(scenario, random)])), {
    members: names.length > 2 && random.chance(0.5) ? names.slice(0, -1) : names,
    mode: scenario === 'in order' ? 'InOrder' : undefined,
    lanes: scenario === 'lanes' || undefined,
    cap: random.pick([undefined, 1, 1, 2]),
    spec: DEADLINES,
  });
}

function randomMember(scenario: GroupScenario, random: Random): MemberSetup {
  // The synth lets no service into lanes that has no routes or goes in batches.
  const others = scenario === 'lanes' ? [] : (['unrouted', 'batches', 'no room'] as const);
  const kind = random.pick(['routed', 'routed', 'routed', 'worker', ...others] as const);
  const replicas = random.pick([1, 2, 4]);
  const steps = random
    .pick([[20, 50], [20, 50], [20, 50], [30], [10, 30, 60]])
    .map((weight): StepSpec => ({ weight, durationSeconds: random.pick([4, 4, 16]), approval: random.chance(0.04) }));
  return {
    replicas,
    workload: kind === 'worker' || kind === 'unrouted' ? kind : 'routed',
    quota: kind === 'no room' ? replicas + 1 : Infinity,
    drainMillis: random.pick([0, 3000, 7000]),
    spec: {
      steps,
      withinMaxSurge: kind === 'batches' || kind === 'worker',
      bakeSeconds: kind === 'routed' ? random.pick([0, 0, 6]) : 0,
    },
  };
}

// An invariant that no bug can break checks nothing. So each is shown a controller with a bug, and has to catch it.
import type { Attempt } from '../../src/release/api/status';
import { decide } from '../../src/release/decide';
import { History } from './model/history';
import { readingOf } from './model/run';
import type { Scenario } from './model/scenarios';
import { Violation } from './model/violation';

const withChanges =
  (edit): typeof decide =>
  (...args) => {
    const decision = decide(...args);
    return { ...decision, changes: edit(decision.changes, args[2]) };
  };

const withAttempt =
  (fields: Partial<Attempt>): typeof decide =>
  (spec, { attempt, ...status }, ...rest) =>
    decide(spec, { ...status, attempt: attempt && { ...attempt, ...fields } }, ...rest);

const PLANTED: [number, string, typeof decide, Scenario?][] = [
  [
    1,
    'counts pods that are not available yet',
    (spec, status, observed, now) =>
      decide(
        spec,
        status,
        { ...observed, replicaSets: observed.replicaSets.map((set) => ({ ...set, available: set.replicas })) },
        now,
      ),
  ],
  [2, 'does not wait for the proxies', (spec, ...rest) => decide({ ...spec, settleSeconds: 0 }, ...rest)],
  [
    3,
    'lets a failing canary pass',
    (spec, ...rest) =>
      decide({ ...spec, checks: [{ name: 'success-rate', successRate: { minPercent: '1' } }] }, ...rest),
  ],
  [
    4,
    'cuts steps short',
    (spec, ...rest) =>
      decide(
        { ...spec, steps: spec.steps.map((step) => ({ ...step, durationSeconds: step.durationSeconds - 1 })) },
        ...rest,
      ),
  ],
  [
    5,
    'takes a source error for a failure',
    (spec, status, observed, now) => {
      const failing = (at: number) => ({ ...readingOf(at % 1e9, at % 1e9, at), minutes: [] });
      const answers = [...observed.answers].map(([key, answer]) => [
        key,
        answer.error ? { at: answer.at, value: failing(answer.at) } : answer,
      ]);
      return decide(spec, status, { ...observed, answers: new Map(answers as never) }, now);
    },
  ],
  [
    6,
    'keeps its entries in managedFields',
    (spec, status, observed, now) =>
      decide(
        spec,
        status,
        { ...observed, routes: observed.routes.map((route) => ({ ...route, ownership: undefined })) },
        now,
      ),
  ],
  [
    7,
    'fences every Service in the namespace',
    withChanges((changes, { services }) =>
      changes.flatMap((change) =>
        change.op === 'fence' ? services.map((service) => ({ ...change, service })) : [change],
      ),
    ),
  ],
  [
    8,
    'leaves a selector as it was applied',
    withChanges((changes) =>
      changes.filter(
        (change) => !(change.op === 'fence' && change.annotation && change.service.selector.tier === 'edge'),
      ),
    ),
  ],
  [
    8,
    'leaves a port as it was applied',
    withChanges((changes) =>
      changes.filter(
        (change) => !(change.op === 'fence' && change.spec.ports[0].targetPort !== change.service.ports[0].targetPort),
      ),
    ),
  ],
  [10, 'gives traffic before the checks have seen anything', withAttempt({ waived: true })],
  [
    10,
    'forgets since when the checks have been blind',
    (spec, { attempt, ...status }, observed, now) => {
      const evidence = attempt?.evidence?.blindSince
        ? { ...attempt.evidence, blindSince: new Date(now).toISOString() }
        : attempt?.evidence;
      return decide(spec, { ...status, attempt: attempt && { ...attempt, evidence } }, observed, now);
    },
  ],
  [11, 'takes every approval for given once the steps are edited', withAttempt({ approvals: [100, 100, 100] })],
  [11, 'forgets its last order', withAttempt({ promotedAt: undefined })],
  [12, 'forgets that it has lost pods before', withAttempt({ podLosses: undefined })],
  [
    12,
    'forgets since when it has waited',
    (spec, status, observed, now) =>
      decide(spec, { ...status, waitingSince: status.waitingSince && new Date(now).toISOString() }, observed, now),
  ],
  [
    2,
    'removes the last stable pods of a batch without a wait',
    (spec, status, ...rest) => decide(status.attempt?.batched ? { ...spec, settleSeconds: 0 } : spec, status, ...rest),
    'withinMaxSurge',
  ],
  [
    12,
    'restarts the clock of a batch at every look',
    (spec, { attempt, ...status }, observed, now) => {
      const clock = attempt?.batched ? { ...attempt.clock, since: new Date(now).toISOString() } : attempt?.clock;
      return decide(spec, { ...status, attempt: attempt && { ...attempt, clock: clock! } }, observed, now);
    },
    'no room',
  ],
  [
    13,
    'doubles the pods under withinMaxSurge',
    (spec, ...rest) => decide({ ...spec, withinMaxSurge: false }, ...rest),
    'worker',
  ],
  [
    13,
    'takes the surge for one pod more',
    (spec, status, { deployment, ...observed }, now) =>
      decide(
        spec,
        status,
        { ...observed, deployment: deployment && { ...deployment, maxReplicas: deployment.maxReplicas + 1 } },
        now,
      ),
    'withinMaxSurge',
  ],
  [
    14,
    'hands a canary over in its last step',
    (spec, status, observed, now) => {
      const decision = decide(spec, status, observed, now);
      const { attempt } = decision.status;
      const [deployment, replicaSet] = [
        observed.deployment,
        observed.replicaSets.find((set) => set.attempt === attempt?.id),
      ];
      if (attempt?.stage !== 'Stepping' || attempt.step === 0 || !deployment || !replicaSet) return decision;
      return { ...decision, changes: [{ op: 'handOver', replicaSet, deployment, replicas: replicaSet.replicas }] };
    },
    'withinMaxSurge',
  ],
  [
    15,
    'gives a batch the weight of pods that have yet to start',
    (spec, status, observed, now) => {
      const counted = observed.replicaSets.map((set) => ({ ...set, available: set.replicas }));
      return decide(spec, status, status.attempt?.batched ? { ...observed, replicaSets: counted } : observed, now);
    },
    'no room',
  ],
  [
    16,
    'returns all traffic as soon as batches are aborted',
    (spec, status, observed, now) => {
      const decision = decide(spec, status, observed, now);
      if (!status.attempt?.batched || !status.attempt.givenUp) return decision;
      const attempt = { ...status.attempt, stage: 'RollingBack' as const, batched: undefined };
      const replicaSets = observed.replicaSets.filter((set) => set.attempt !== attempt.id);
      return { ...decision, changes: decide(spec, { ...status, attempt }, { ...observed, replicaSets }, now).changes };
    },
    'withinMaxSurge',
  ],
  [
    17,
    'does not ask why pods are missing',
    (spec, status, observed, now) =>
      decide(
        spec,
        status,
        { ...observed, replicaSets: observed.replicaSets.map((set) => ({ ...set, failure: undefined })) },
        now,
      ),
    'no room',
  ],
  [
    18,
    "reports the step's weight for the share of the pods",
    (spec, ...rest) => {
      const decision = decide(spec, ...rest);
      const { attempt, weight } = decision.status;
      if (attempt?.stage !== 'Stepping' || !weight) return decision;
      return { ...decision, status: { ...decision.status, weight: Math.max(weight, spec.steps[attempt.step].weight) } };
    },
    'pod shares',
  ],
  [
    18,
    "lets a rejected worker's pods work on",
    withChanges((changes) => changes.filter(({ op, replicas }) => op !== 'scale' || replicas > 0)),
    'worker',
  ],
];

for (const [invariant, bug, buggy, scenario] of PLANTED) {
  test(`invariant ${invariant} catches a controller that ${bug}`, () => {
    const broken = new Set();
    for (let seed = 1; seed <= 1000 && !broken.has(invariant); seed++) {
      try {
        new History(seed, buggy, scenario).play();
      } catch (error) {
        if (error instanceof Violation) broken.add(error.invariant);
      }
    }
    expect([...broken]).toContain(invariant);
  });
}

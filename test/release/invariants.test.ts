import { decide } from '../../src/release/decide';
import { History } from './model/history';
import { readingOf } from './model/run';
import { Violation } from './model/violation';

const HISTORIES = Number(process.env.CDK8S_MESH_HISTORIES ?? 3000);

test(`the invariants hold over ${HISTORIES} random histories`, () => {
  const outcomes = new Set();
  for (let seed = 1; seed <= HISTORIES; seed++) {
    const history = new History(seed);
    try {
      history.play();
    } catch (error) {
      throw new Error(`seed ${seed}, after ${history.log.join(', ')}`, { cause: error });
    }
    for (const { reason } of history.run.events) outcomes.add(reason);
  }
  // The histories must reach the corners that they are meant to test.
  expect([...outcomes]).toEqual(
    expect.arrayContaining([
      'Promoted',
      'Installed',
      'Restored',
      'Tidied',
      'CheckFailed',
      'ProgressDeadlineExceeded',
      'EvidenceDeadlineExceeded',
      'Superseded',
      'Reverted',
      'ScaledToZero',
      'StableLost',
      'ReleaseDeleted',
      'DeploymentResumed',
      'DeploymentMissing',
      'OrderAccepted',
      'ServicesOverridden',
      'ServiceMismatch',
      'WaitingForApproval',
    ]),
  );
}, 600_000);

const withChanges =
  (edit): typeof decide =>
  (...args) => {
    const decision = decide(...args);
    return { ...decision, changes: edit(decision.changes, args[2]) };
  };

const PLANTED: [number, string, typeof decide][] = [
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
  [
    10,
    'gives traffic before the checks have seen anything',
    (spec, { attempt, ...status }, ...rest) =>
      decide(spec, { ...status, attempt: attempt && { ...attempt, waived: true } }, ...rest),
  ],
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
  [
    11,
    'takes every approval for given once the steps are edited',
    (spec, { attempt, ...status }, ...rest) =>
      decide(spec, { ...status, attempt: attempt && { ...attempt, approvals: [100, 100, 100] } }, ...rest),
  ],
  [
    11,
    'forgets its last order',
    (spec, { attempt, ...status }, ...rest) =>
      decide(spec, { ...status, attempt: attempt && { ...attempt, promotedAt: undefined } }, ...rest),
  ],
  [
    12,
    'forgets that it has lost pods before',
    (spec, { attempt, ...status }, ...rest) =>
      decide(spec, { ...status, attempt: attempt && { ...attempt, podLosses: undefined } }, ...rest),
  ],
  [
    12,
    'forgets since when it has waited',
    (spec, status, observed, now) =>
      decide(spec, { ...status, waitingSince: status.waitingSince && new Date(now).toISOString() }, observed, now),
  ],
];

test.each(PLANTED)('invariant %i catches a controller that %s', (invariant, _bug, buggy) => {
  const broken = new Set();
  for (let seed = 1; seed <= 1000 && !broken.has(invariant); seed++) {
    try {
      new History(seed, buggy).play();
    } catch (error) {
      if (error instanceof Violation) broken.add(error.invariant);
    }
  }
  expect([...broken]).toContain(invariant);
});

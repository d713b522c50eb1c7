// Each invariant of groups, lanes and guardrails is shown a controller with a bug, and has to catch it.
import type { ReleaseStatus } from '../../src/release/api/status';
import { decide } from '../../src/release/decide';
import { LAST_STEP } from '../../src/release/group/barriers';
import type { MemberView } from '../../src/release/observed';
import { GroupHistory } from './model/group-history';
import type { GroupScenario } from './model/group-scenarios';
import { Violation } from './model/violation';

type Arguments = Parameters<typeof decide>;

/** A controller that misreads the other members. */
const withPeers =
  (misread: (peer: MemberView, ...own: Arguments) => Partial<MemberView>): typeof decide =>
  (spec, status, observed, now) => {
    const group = observed.group?.map((peer) => ({ ...peer, ...misread(peer, spec, status, observed, now) }));
    return decide(spec, status, { ...observed, group }, now);
  };

const withRound = ({ group, ...status }: ReleaseStatus, fields: object): ReleaseStatus => ({
  ...status,
  group: group?.round ? { ...group, round: { ...group.round, ...fields } } : group,
});

const PLANTED: [number, string, GroupScenario, typeof decide][] = [
  [
    19,
    'releases each member by itself',
    'together',
    (spec, status, observed, now) =>
      decide({ ...spec, group: spec.group && { ...spec.group, mode: 'InOrder' } }, status, observed, now),
  ],
  [
    20,
    'hands over as soon as it has stored the decision itself',
    'together',
    withPeers((peer, _, { group }) =>
      group?.round?.decision === 'Promote' ? { status: withRound(peer.status, { decision: 'Promote' }) } : {},
    ),
  ],
  [
    21,
    "does not look at the other members' annotations",
    'together',
    withPeers(({ deployment }, _, __, observed) => ({
      deployment: deployment && { ...deployment, group: observed.deployment?.group },
    })),
  ],
  [
    22,
    'takes a member that is in a step for one that has passed it',
    'together',
    withPeers(({ status }) =>
      status.attempt?.stage === 'Stepping'
        ? { status: { ...withRound(status, { passed: LAST_STEP }), reason: 'WaitingForMember' } }
        : {},
    ),
  ],
  [
    23,
    'puts a finalizer on every member',
    'together',
    (spec, status, observed, now) => {
      const decision = decide(spec, status, observed, now);
      const isUnderWay = observed.group?.some((peer) => peer.status.attempt);
      if (!isUnderWay || decision.status.phase !== 'Stable') return decision;
      return { ...decision, changes: observed.release.hasFinalizer ? [] : [{ op: 'setFinalizer', present: true }] };
    },
  ],
  [
    24,
    'goes through the members from the last',
    'in order',
    ({ group, ...spec }, ...rest) =>
      decide({ ...spec, group: group && { ...group, members: group.members.toReversed() } }, ...rest),
  ],
  [
    25,
    'lets a group pass the cap',
    'together',
    (spec, status, observed, now) =>
      decide(spec, status, spec.group ? { ...observed, isAdmitted: undefined } : observed, now),
  ],
  [
    26,
    'admits only the first member of a group',
    'together',
    (spec, status, observed, now) => {
      const isFirst = (status.group?.round?.participants[0].member ?? '').endsWith(observed.release.name);
      return decide(spec, status, { ...observed, isAdmitted: observed.isAdmitted && isFirst }, now);
    },
  ],
  [
    27,
    'starts pods before the proxies know the lanes',
    'lanes',
    (spec, status, ...rest) =>
      decide(status.attempt?.stage === 'Preparing' ? { ...spec, settleSeconds: 0 } : spec, status, ...rest),
  ],
  [
    27,
    'forgets the pods that are shutting down',
    'lanes',
    (spec, status, observed, now) => {
      const answers = [...observed.answers].map(([key, answer]) => [
        key,
        key.includes('running') ? { ...answer, value: { pods: 0 } } : answer,
      ]);
      return decide(spec, status, { ...observed, answers: new Map(answers as never) }, now);
    },
  ],
  [
    28,
    'heeds a freeze only before the start',
    'together',
    (spec, status, observed, now) =>
      decide(spec, status, status.attempt?.stage === 'Stepping' ? { ...observed, freezes: [] } : observed, now),
  ],
];

for (const [invariant, bug, scenario, buggy] of PLANTED) {
  test(`invariant ${invariant} catches a controller that ${bug}`, () => {
    const broken = new Set();
    for (let seed = 1; seed <= 200 && !broken.has(invariant); seed++) {
      try {
        new GroupHistory(seed, scenario, buggy).play();
      } catch (error) {
        if (error instanceof Violation) broken.add(error.invariant);
      }
    }
    expect([...broken]).toContain(invariant);
  });
}

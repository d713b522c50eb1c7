import { GroupHistory } from './model/group-history';
import { GROUP_SCENARIOS, type GroupScenario } from './model/group-scenarios';

const HISTORIES = Number(process.env.CDK8S_MESH_GROUP_HISTORIES ?? 100);

const EVERYWHERE = [
  'Promoted',
  'CheckFailed',
  'MemberFailed',
  'Superseded',
  'OrderAccepted',
  'Held',
  'crash in Switching',
];
const TOGETHER = [...EVERYWHERE, 'GroupPassed', 'Reverted', 'ReleaseDeleted', 'ScaledToZero', 'LeftGroup'];

/** Each scenario's share of the histories, and the corners that they must reach. */
const PLAYED: Record<GroupScenario, [share: number, reasons: string[]]> = {
  together: [0.4, [...TOGETHER, 'Batching']],
  'in order': [0.2, EVERYWHERE],
  lanes: [0.4, TOGETHER],
};

test.each(GROUP_SCENARIOS)(
  'the invariants of groups hold over random histories: %s',
  (scenario) => {
    const [share, reasons] = PLAYED[scenario];
    const outcomes = new Set();
    for (let seed = 1; seed <= HISTORIES * share; seed++) {
      const history = new GroupHistory(seed, scenario);
      try {
        history.play();
      } catch (error) {
        throw new Error(`seed ${seed}, after ${history.log.join(', ')}\n${history.group.describe()}`, { cause: error });
      }
      for (const { reason } of history.group.members.flatMap(({ events }) => events)) outcomes.add(reason);
      for (const stage of history.controller.crashedIn) outcomes.add(`crash in ${stage}`);
    }
    expect(reasons.filter((reason) => !outcomes.has(reason))).toEqual([]);
  },
  600_000,
);

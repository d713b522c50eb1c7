import { decide } from '../../src/release/decide';
import { History } from './model/history';
import { type Scenario, SCENARIOS } from './model/scenarios';

const HISTORIES = Number(process.env.CDK8S_MESH_HISTORIES ?? 2000);

const FAULTS_IN_BATCHES = ['abort', 'crash', 'deploy', 'scale'].map((fault) => `${fault} in Batching`);
const IN_BATCHES = [...FAULTS_IN_BATCHES, 'Promoted', 'Restored', 'Superseded', 'NoRoom', 'CheckFailed'];

/** Each scenario's share of the histories, and the corners that they must reach. */
const PLAYED: Record<Scenario, [share: number, reasons: string[]]> = {
  routes: [
    0.6,
    [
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
    ],
  ],
  withinMaxSurge: [0.1, [...IN_BATCHES, 'ScaledToZero']],
  'no room': [0.1, [...IN_BATCHES, 'ScaledToZero']],
  'pod shares': [0.1, [...IN_BATCHES, 'ScaledToZero', 'ServicesOverridden']],
  worker: [0.1, [...IN_BATCHES, 'ScaledToZero']],
};

test.each(SCENARIOS)(
  'the invariants hold over random histories: %s',
  (scenario) => {
    const [share, reasons] = PLAYED[scenario];
    const outcomes = new Set();
    for (let seed = 1; seed <= HISTORIES * share; seed++) {
      const history = new History(seed, decide, scenario);
      try {
        history.play();
      } catch (error) {
        throw new Error(`seed ${seed}, after ${history.log.join(', ')}`, { cause: error });
      }
      for (const { reason } of history.run.events) outcomes.add(reason);
      for (const fault of history.log) outcomes.add(fault.replace(/^\d+ /, ''));
    }
    expect([...outcomes]).toEqual(expect.arrayContaining(reasons));
  },
  600_000,
);

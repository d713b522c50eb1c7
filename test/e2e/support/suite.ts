import { stringify } from 'yaml';
import type { Scenario } from '../../cluster';
import { clusterSuite, type SuiteOptions } from '../../cluster/suite';
import { controllerLog, installController } from './controller';
import type { CanaryRelease } from './deployer';

/**
 * A `clusterSuite` whose cluster runs the controller. A failure prints each release's status and what the controller
 * said of it.
 */
export function releaseSuite(options: SuiteOptions = {}): ReturnType<typeof clusterSuite> {
  return clusterSuite({ setUp: installController, diagnose, ...options });
}

async function diagnose(t: Scenario): Promise<string> {
  const statuses = (await t.list<CanaryRelease>('CanaryRelease')).map(({ metadata, status }) =>
    stringify({ [metadata.name]: { ...status, conditions: undefined, stable: status.stable?.revision } }),
  );
  // A line that is not JSON is a crash.
  const lines = controllerLog(t.cluster).filter((line) => line.includes(t.namespace) || !line.startsWith('{'));
  return [...statuses, "The controller's last lines:", ...lines.slice(-30)].join('\n');
}

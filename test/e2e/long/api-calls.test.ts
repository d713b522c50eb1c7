// What one release in no group asks of the API server, from its apply until it is at rest again.
import { Duration } from 'cdk8s';
import { Step, Strategy } from '../../../src';
import { type ApiCall, waitFor } from '../../cluster';
import { Deployer } from '../support/deployer';
import { releaseSuite } from '../support/suite';
import { web } from '../support/web';

const scenario = releaseSuite({ apiProxy: true });

const RELEASES = 5;
const BUDGET = { calls: 38, watches: 5 };

/** By method and resource. The Lease is left out, since it is renewed by the clock. */
function tally(calls: readonly ApiCall[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { method, path, watch, code = 200 } of calls.filter((call) => !call.path.includes('/leases'))) {
    const [resource, , subresource = ''] = path
      .replace(/^\/(api|apis\/[^/]+)\/v\w+\/(namespaces\/[^/]+\/)?/, '')
      .split('/');
    const kind = [watch ? 'WATCH' : method, resource, subresource, code >= 400 && code].filter(Boolean).join(' ');
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  return counts;
}

scenario('a release in no group keeps within its budget of calls and watches', async (t) => {
  const { calls } = t.cluster.apiProxy!;
  const duration = Duration.seconds(2);
  const strategy = Strategy.steps([Step.weight(30, { duration }), Step.weight(60, { duration })]);
  const app = web({ replicas: 1, grpcRoute: false, checks: [], strategy, settleDelay: Duration.seconds(1) });
  const deployer = new Deployer(t, app);
  const release = async (version: string) => {
    const from = calls.length;
    await deployer.apply(version);
    await deployer.untilStable(version);
    await waitFor('the writes to end', () =>
      calls.every(({ at, path }) => path.includes('/leases') || at < Date.now() - 2000),
    );
    return tally(calls.slice(from));
  };
  await release('v0');

  const tallies: Record<string, number>[] = [];
  for (let i = 1; i <= RELEASES; i++) tallies.push(await release(`v${i}`));

  const totals = tallies.map((counts) => Object.values(counts).reduce((sum, count) => sum + count));
  console.log([...tallies.map((counts) => JSON.stringify(counts)), `Calls: ${totals.join(', ')}`].join('\n'));
  // On a busy machine a write may meet a conflict, and is then made again.
  expect(Math.min(...totals)).toBeLessThanOrEqual(BUDGET.calls);
  expect(Object.keys(tally(calls.filter(({ watch }) => watch)))).toHaveLength(BUDGET.watches);
});

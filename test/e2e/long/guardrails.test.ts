// Freezes with several controllers, through their restarts, and where none would heed them.
import { Duration } from 'cdk8s';
import { startCli } from '../../cli/support';
import type { Scenario } from '../../cluster';
import { clusterSuite } from '../../cluster/suite';
import { installController, leaderPod } from '../support/controller';
import { Deployer } from '../support/deployer';
import { ENDLESS, web, type WebOptions } from '../support/web';

const scenario = clusterSuite();

const app = (options: WebOptions = {}) =>
  web({ replicas: 1, checks: [], grpcRoute: false, strategy: ENDLESS, settleDelay: Duration.seconds(0), ...options });
const run = (t: Scenario, ...args: string[]) => startCli(args, { env: { KUBECONFIG: t.cluster.kubeconfig } }).done;
const said = (code: number, text: string, stream = 'stdout') => ({ code, [stream]: expect.stringContaining(text) });

scenario('a freeze holds under controllers that watch one namespace, until an order or a thaw', async (t) => {
  const { cluster, namespace } = t;
  const here = ['-n', namespace];
  const freeze = (...args: string[]) => run(t, 'freeze', '--reason', 'incident 7', ...args);
  const install = (home: string, controllerClass?: string) =>
    installController(cluster, undefined, { controllerClass, namespaces: [namespace], metadata: { namespace: home } });
  expect(await freeze('-A')).toMatchObject(said(1, 'no controller was found', 'stderr'));

  await install('first');
  await leaderPod(cluster, undefined, 'first');
  const deployer = new Deployer(t, app({ controllerClass: 'second' }));
  await deployer.apply('v1');
  expect(await freeze('-n', 'default')).toMatchObject(said(1, 'no controller watches namespace default', 'stderr'));
  expect(await freeze('-n', 'shpo')).toMatchObject(said(2, 'there is no namespace "shpo"', 'stderr'));
  expect(await freeze('-A')).toMatchObject(said(1, `${namespace}/web is not frozen`, 'stderr'));

  await install('second', 'second');
  const leader = await leaderPod(cluster, undefined, 'second');
  await deployer.untilStable('v1');
  expect((await run(t, 'doctor', ...here)).stdout).toMatch(/error +freezes .*not heeded by second\//);
  const { stdout } = await freeze('-A', '-o', 'json');
  expect(JSON.parse(stdout)).toMatchObject({ heededBy: [expect.any(String), expect.any(String)], problems: [] });
  expect((await run(t, 'doctor', ...here)).stdout).toMatch(/warning +freezes .*"incident 7"/);

  // The leader puts the freeze on the Lease that it makes anew, and its successor reads it there.
  const second = cluster.kubectl.in('second');
  await second.run('delete', 'leases', '--all');
  await leaderPod(cluster, undefined, 'second');
  await second.run('delete', 'pods', '--all');
  await leaderPod(cluster, leader, 'second');
  await deployer.apply('v2');
  await deployer.untilReason('Frozen');
  expect(await run(t, 'status', 'web', ...here)).toMatchObject(said(0, 'To pass the guardrails: cdk8s-mesh promote'));
  expect(await run(t, 'wait', 'web', '--timeout', '5s', ...here)).toMatchObject(said(1, '"incident 7"'));
  expect(await run(t, 'thaw', ...here)).toMatchObject(said(0, 'Another freeze still holds. The cluster'));
  expect(await t.pods('v2')).toEqual([]);

  expect(await run(t, 'promote', 'web', '--reason', 'the fix', ...here)).toMatchObject(
    said(0, 'passes the guardrails'),
  );
  await deployer.until('the first step', ({ attempt }) => attempt?.stage === 'Stepping' && attempt.clock.running);
  expect((await run(t, 'status', 'web', ...here)).stdout).toMatch(/promote by .*"the fix", past a guardrail/);
  expect(await freeze(...here)).toMatchObject({ code: 0 });
  await deployer.untilReason('Frozen');
  await deployer.order('abort');
  await deployer.untilPhase('RolledBack');

  expect([(await run(t, 'thaw', ...here)).code, (await run(t, 'thaw', '-A')).code]).toEqual([0, 0]);
  await deployer.apply('v3', app({ controllerClass: 'second', holdQueries: [{ name: 'typo', query: 'sum(' }] }));
  expect((await deployer.untilReason('HoldQueryFailed')).message).toContain('parse error');

  await second.run('scale', 'deployments', '--all', '--replicas=0');
  await second.run('wait', 'pods', '--all', '--for=delete', '--timeout=120s');
  expect(await freeze('--timeout', '15s', ...here)).toMatchObject(said(1, 'has not confirmed it', 'stderr'));
});

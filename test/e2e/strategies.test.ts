import { Duration } from 'cdk8s';
import { Mesh, MeshPort, Step, Strategy, Tester, ValueMatch } from '../../src';
import { call, Samples, type Scenario, type Target, waitFor } from '../cluster';
import { installController } from './support/controller';
import { Deployer, PATIENCE } from './support/deployer';
import { podNames } from './support/expect';
import { releaseSuite } from './support/suite';
import { GRPC, HTTP, web, type WebOptions } from './support/web';

const scenario = releaseSuite({
  slowIstiod: false,
  gatewayApi: true,
  setUp: (cluster) => installController(cluster, [Mesh.istio(), Mesh.gatewayApi()]),
});

const PREVIEW = { ...HTTP, service: 'web-canary' };
const INSIDE = { hosts: undefined, gateways: undefined, gatewayPort: undefined };
/** Only an order ends such a step, so no test races against a clock. */
const HELD = { duration: Duration.hours(1) };
const TESTER = { 'x-tester': 'yes' };
const testers = [Tester.header('X-Tester', ValueMatch.exact('yes')), Tester.cookie('beta', 'on')];
const ports = [
  MeshPort.http(HTTP.port, { targetPort: 'http' }),
  MeshPort.tcp(7000, { split: false }),
  MeshPort.tls(8443, { split: false }),
];

const app = (options: WebOptions) =>
  web({ replicas: 1, ports, checks: [], grpcRoute: false, settleDelay: Duration.seconds(2), ...options });
const having = (target: Target, headers): Target => ({ ...target, headers });

async function install(t: Scenario, options: WebOptions) {
  const release = new Deployer(t, app(options));
  const [sidecar] = await Promise.all([t.sidecar(), release.apply('v1')]);
  await release.untilStable('v1');
  await t.reach(sidecar.target(HTTP));
  return { release, sidecar, users: sidecar.target(HTTP), preview: sidecar.target(PREVIEW) };
}

/** An even split gives one version all of them once in 500 million times. */
async function answers(target: Target): Promise<Samples> {
  return new Samples(await Promise.all(Array.from({ length: 30 }, () => call(target))));
}

/** Waits until a round of requests is answered by just these versions, and returns it. */
function untilAnswered(target: Target, ...versions: string[]): Promise<Samples> {
  return waitFor(
    `${versions.join(' and ')} to answer ${target.name} with ${JSON.stringify(target.headers)}`,
    async () => {
      const round = await answers(target);
      expect([round.failures(), round.versions()]).toEqual([[], versions]);
      return round;
    },
    { seconds: 60, everyMillis: 500 },
  );
}

const cookiesIn = ({ all }: Samples) => [...new Set(all.flatMap(({ cookie }) => cookie ?? []))];

for (const [name, mesh] of Object.entries({ Istio: Mesh.istio(), 'Gateway API': Mesh.gatewayApi() })) {
  scenario(
    `on ${name}, a release scales, mirrors, lets testers in, and keeps users on one version for as long as it lasts`,
    async (t) => {
      const steps = [
        Step.scale(100),
        Step.approval(),
        Step.mirror(100, HELD),
        Step.testers(HELD),
        Step.weight(50, HELD),
      ];
      const [{ release, sidecar, users, preview }, gateway] = await Promise.all([
        install(t, { mesh, replicas: 2, strategy: Strategy.steps(steps, { testers, affinity: {} }) }),
        t.gateway({ gatewayApi: name !== 'Istio' }),
      ]);
      const visitors = gateway.target('web.example.com', 'http');
      const allTesters = [
        having(users, TESTER),
        having(sidecar.target(GRPC), TESTER),
        having(visitors, { cookie: 'a=b; beta=on' }),
      ];
      expect(cookiesIn(await untilAnswered(visitors, 'v1'))).toEqual([]);

      await release.apply('v2');
      await release.untilReason('WaitingForApproval');
      expect(await podNames(t, 'v2')).toHaveLength(2);
      await untilAnswered(preview, 'v2');
      for (const target of allTesters) expect((await answers(target)).versions()).toEqual(['v1']);
      const copied = async () => {
        expect((await answers(having(users, { 'x-tally': '1' }))).versions()).toEqual(['v1']);
        return (await answers(preview)).all.some(({ tally }) => tally);
      };
      expect(await copied()).toBe(false);

      await release.order('promote');
      await waitFor('the canary to get copies', copied, { everyMillis: 500 });

      await release.endStep();
      for (const target of allTesters) await untilAnswered(target, 'v2');
      expect(cookiesIn(await untilAnswered(visitors, 'v1'))).toEqual([]);

      await release.endStep();
      const firstVisits = await untilAnswered(visitors, 'v1', 'v2');
      const [onStable, onCanary] = ['v1', 'v2'].map((version) =>
        having(visitors, { cookie: `a=b; ${cookiesIn(firstVisits.where((sample) => sample.version === version))[0]}` }),
      );
      const [stayed, moved] = [await answers(onStable), await answers(onCanary)];
      expect([stayed.versions(), moved.versions(), cookiesIn(stayed), cookiesIn(moved)]).toEqual([
        ['v1'],
        ['v2'],
        [],
        [],
      ]);
      expect((await answers(having(visitors, TESTER))).versions()).toEqual(['v2']);

      await release.order('abort');
      for (const target of [onCanary, ...allTesters]) await untilAnswered(target, 'v1');
      expect(await release.untilPhase('RolledBack')).toMatchObject({ reason: 'Aborted' });
      expect(cookiesIn(await answers(visitors))).toEqual([]);
      expect(await t.kubectl.diff(release.manifests('v2'))).toBe('');

      // Even the same revision is another release, to which the old cookies mean nothing.
      await release.order('retry');
      await release.untilReason('WaitingForApproval');
      for (let i = 0; i < 3; i++) await release.endStep();
      for (const target of [onStable, onCanary]) {
        expect(
          cookiesIn(await untilAnswered(target, 'v1', 'v2')).filter((cookie) =>
            cookiesIn(firstVisits).includes(cookie),
          ),
        ).toEqual([]);
      }
    },
  );
}

scenario(
  'blue/green shows a preview, moves all traffic at once, and rolls back from the bake time to pods that still stand',
  async (t) => {
    const strategy = Strategy.blueGreen({
      previewTime: Duration.seconds(1),
      approval: true,
      testers,
      bakeTime: Duration.hours(1),
    });
    const { release, users, preview } = await install(t, { ...INSIDE, strategy, settleDelay: Duration.seconds(8) });
    const blue = await podNames(t);
    const load = await t.load([users]);

    await release.apply('v2');
    await release.untilReason('WaitingForApproval');
    for (const target of [preview, having(users, TESTER)]) await untilAnswered(target, 'v2');
    expect(load.samples.versions()).toEqual(['v1']);

    await release.order('promote');
    await release.untilReason('Baking');
    await untilAnswered(users, 'v2');
    await release.order('abort');
    expect((await untilAnswered(users, 'v1')).pods()).toEqual(blue);
    expect((await load.stop()).failures()).toEqual([]);
    expect(release.weights()).toEqual([0, 100, 0]);
  },
);

// The caller's proxy has no route here, and only follows each Service's endpoints, as kube-proxy would.
scenario(
  'with no mesh, blue/green moves the Service, and the revision before comes back without approval',
  async (t) => {
    const strategy = Strategy.blueGreen({ previewTime: Duration.seconds(1), approval: true });
    const { release, users, preview } = await install(t, {
      ...INSIDE,
      mesh: Mesh.none(),
      checks: undefined,
      strategy,
      rollbackWindow: 1,
    });

    await release.apply('v2');
    await release.untilReason('WaitingForApproval');
    await untilAnswered(preview, 'v2');
    expect((await answers(users)).versions()).toEqual(['v1']);
    expect(await t.list('VirtualService')).toEqual([]);
    await release.order('promote');
    await release.untilStable('v2');
    await untilAnswered(users, 'v2');

    await release.apply('v1');
    expect((await release.untilStable('v1')).history?.[0]).toMatchObject({
      result: 'Promoted',
      reason: 'AnalysisSkipped',
    });
    await untilAnswered(users, 'v1');
  },
);

scenario('a release can be suspended, paused and resumed, and aborted while it waits for approval', async (t) => {
  const options = {
    ...INSIDE,
    strategy: Strategy.steps([Step.weight(50, { duration: Duration.seconds(1) }), Step.approval()]),
  };
  const { release, users } = await install(t, options);

  for (const version of ['v1', 'v2']) await release.apply(version, app({ ...options, suspend: true }));
  expect(await release.untilReason('Suspended')).toMatchObject({ phase: 'Paused' });
  await release.order('pause');
  await release.apply('v2');
  await release.untilReason('Paused');
  expect([await podNames(t, 'v2'), (await answers(users)).versions()]).toEqual([[], ['v1']]);

  await release.order('resume');
  expect(await release.untilReason('WaitingForApproval')).toMatchObject({ phase: 'Paused', weight: 50 });
  await untilAnswered(users, 'v1', 'v2');
  await release.order('abort');
  await untilAnswered(users, 'v1');
  expect(await release.untilPhase('RolledBack')).toMatchObject({ reason: 'Aborted' });
});

scenario('skipping the analysis promotes without steps, and an abort still works after that', async (t) => {
  const { release, users } = await install(t, {
    ...INSIDE,
    strategy: Strategy.steps([Step.weight(10, HELD)]),
    skipAnalysis: true,
  });

  await release.apply('v2');
  await release.untilStable('v2');
  await untilAnswered(users, 'v2');
  expect(release.weights()).toEqual([0, 100, 0]);

  await release.order('abort');
  await release.untilPhase('RolledBack');
  await untilAnswered(users, 'v1');
  await waitFor('the pods of v2 to go', async () => (await podNames(t, 'v2')).length === 0, PATIENCE);
});

import { ApiObject, Duration, JsonPatch } from 'cdk8s';
import {
  Alert,
  CanaryService,
  CanaryWorker,
  Check,
  Hook,
  type ICanaryWorkload,
  Mesh,
  MeshDefaults,
  MeshMetrics,
  MeshPort,
  Step,
  Strategy,
  Tester,
} from '../../src';
import { canary, deployment, deploymentManifest, find, findings, include, names, shop } from './support/fixtures';

const METRICS = [{ name: 'metrics', containerPort: 9090 }];
const JOBS = Check.counters('jobs', { good: { metric: 'done_total' }, bad: { metric: 'failed_total' } });
const testers = [Tester.cookie('beta', 'yes')];
const bakeTime = Duration.minutes(5);

function mailer(props = {}, defaults = {}, ports: object[] = []) {
  const chart = shop();
  const worker = new CanaryWorker(chart, 'mailer', { deployment: deployment(chart, 'mailer', ports), ...props });
  MeshDefaults.apply(chart, defaults);
  return { chart, worker, spec: () => find(chart, 'CanaryRelease', 'mailer').spec };
}

const namesOf = (list: { name: string }[]) => list.map(({ name }) => name);
const weightsOf = (steps: { weight: number }[]) => steps.map(({ weight }) => weight);

describe('a worker', () => {
  test('needs no port and no mesh, and is released by shares of its pods, within maxSurge, on its restarts', () => {
    const { chart, spec, worker } = mailer();
    expect([names(chart), findings(chart)]).toEqual([['Deployment/mailer', 'CanaryRelease/mailer'], []]);
    expect(find(chart, 'Deployment', 'mailer').spec.paused).toBe(true);
    expect(spec()).toMatchObject({ splitBy: 'Pods', withinMaxSurge: true, checks: [{ restarts: {} }] });
    expect(spec().target).toEqual({ deployment: 'mailer' });
    expect(weightsOf(spec().steps)).toEqual([10, 20, 30, 40, 50]);
    expect(ApiObject.of(worker)).toBe(worker.release);
  });

  test.each([
    [{ withinMaxSurge: false }, {}],
    [{}, { withinMaxSurge: false }],
  ])('may double: %j, %j', (own, shared) => {
    expect(mailer(own, shared).spec().withinMaxSurge).toBe(false);
  });

  test('takes late checks, hooks and alerts through the type that it shares with a service', () => {
    const { chart, worker, spec } = mailer();
    const workloads: ICanaryWorkload[] = [worker, canary({}, undefined, chart).service];
    for (const workload of workloads) {
      workload.addCheck(JOBS);
      workload.addHook(Hook.confirmRollout('calendar', 'http://calendar.ops/open'));
      workload.addAlert(Alert.slack('chat'));
    }
    const { checks, hooks, alerts } = find(chart, 'CanaryRelease').spec;
    expect(spec()).toMatchObject({ hooks, alerts, checks: checks.slice(-2) });
    expect([hooks.length, alerts.length, namesOf(spec().checks)]).toEqual([1, 1, ['container-restarts', 'jobs']]);
  });

  test('is picked from a chart by name, and its release can have another', () => {
    const chart = shop();
    const holder = include(chart, deploymentManifest('web'), deploymentManifest('mailer', []));
    new CanaryWorker(chart, 'w', { deployment: holder, deploymentName: 'mailer', metadata: { name: 'mail' } });
    expect(find(chart, 'CanaryRelease', 'mail').spec.target).toEqual({ deployment: 'mailer' });
    expect(find(chart, 'Deployment', 'web').spec.paused).toBeUndefined();
  });

  test('rolls out by itself where releases are off, and is still scraped', () => {
    const { chart, worker } = mailer({ podMonitor: {} }, { releases: false }, METRICS);
    worker.findObject('CanaryRelease').addJsonPatch(JsonPatch.add('/spec/suspend', true));
    expect([names(chart), findings(chart)]).toEqual([['Deployment/mailer', 'PodMonitor/mailer'], []]);
    expect(find(chart, 'Deployment', 'mailer').spec.paused).toBeUndefined();
  });

  test.each([
    [{}, METRICS, { port: 'metrics' }],
    [{ port: 9464 }, [{ containerPort: 9464 }], { portNumber: 9464 }],
  ])('has its pods scraped without a Service: %j', (podMonitor, ports, endpoint) => {
    expect(find(mailer({ podMonitor }, {}, ports).chart, 'PodMonitor', 'mailer').spec).toMatchObject({
      selector: { matchLabels: { app: 'mailer' } },
      podMetricsEndpoints: [endpoint],
    });
  });

  test.each([
    [{ strategy: Strategy.blueGreen() }, 'cannot have a preview'],
    [{ strategy: Strategy.linear({ testers }) }, 'cannot have testers'],
    [{ strategy: Strategy.linear({ affinity: {} }) }, 'cannot have affinity'],
    [{ strategy: Strategy.linear({ bakeTime }) }, 'cannot have a bake time'],
    [{ strategy: Strategy.steps([Step.weight(10), Step.mirror(10)]) }, 'cannot have a step that mirrors'],
    [{ strategy: Strategy.steps([Step.approval(), Step.weight(10)]) }, 'cannot have a step without a weight'],
    [{ checks: [Check.successRate(99)] }, 'check "success-rate" could never pass'],
    [{ checks: [Check.query('q', 'up{service="{{ canaryService }}"}', { min: 1 })] }, 'check "q" could never pass'],
    [{ keepRejectedPod: Duration.hours(1) }, 'it would go on taking work'],
    [{ podMonitor: {} }, 'podMonitor finds no container port for metrics'],
    [{ metadata: { name: 'm'.repeat(64) } }, 'cannot name a release'],
    [{ metadata: { namespace: 'other' } }, 'the worker in namespace "other"'],
  ])('refuses what cannot work: %#', (props, message) => {
    expect(findings(mailer(props).chart)).toEqual([expect.stringContaining(message)]);
  });
});

describe('of defaults that were written for services, a worker', () => {
  test('keeps the weights and approvals, and leaves out the rest', () => {
    const steps = [Step.testers(), Step.mirror(10), Step.weight(20), Step.scale(100), Step.approval(), Step.weight(40)];
    const strategy = Strategy.steps(steps, { testers, affinity: {}, bakeTime });
    const { chart, spec } = mailer({}, { strategy, mesh: Mesh.smi(), keepRejectedPod: Duration.hours(1) });
    expect([names(chart), findings(chart)]).toEqual([['Deployment/mailer', 'CanaryRelease/mailer'], []]);
    expect(spec().steps).toEqual([
      { weight: 20, durationSeconds: 60 },
      { weight: 20, durationSeconds: 0, approval: true },
      { weight: 40, durationSeconds: 60 },
    ]);
    expect([spec().bakeSeconds, spec().keepRejectedPodSeconds]).toEqual([undefined, undefined]);
  });

  test('takes the usual steps in place of blue/green', () => {
    expect(mailer({}, { strategy: Strategy.blueGreen() }).spec().steps).toEqual(mailer().spec().steps);
  });

  test('does not pass by an approval that comes before all traffic', () => {
    const { chart } = mailer({}, { strategy: Strategy.blueGreen({ approval: true }) });
    expect(findings(chart)).toEqual([expect.stringContaining('give the worker a strategy of its own')]);
  });

  test.each([
    [[Check.successRate(99)], ['container-restarts']],
    [[Check.query('5xx', 'e{service="{{ canaryService }}"}', { max: 1 }), JOBS], ['jobs']],
    [[], []],
  ])('keeps the checks that can measure it, and that on restarts: %#', (checks, kept) => {
    expect(namesOf(mailer({}, { checks }).spec().checks)).toEqual(kept);
  });
});

describe('a service', () => {
  const specOf = (props: object) => find(canary(props).chart, 'CanaryRelease').spec;

  test.each([
    ['no port', [], {}],
    ['only a metrics port', METRICS, {}],
    ['only a metrics port and no mesh', METRICS, { mesh: Mesh.none(), strategy: Strategy.linear() }],
    ['no split port', undefined, { ports: [MeshPort.http(8080, { split: false })] }],
  ])('with %s is told to use a CanaryWorker', (_what, ports, props) => {
    expect(findings(canary(props, ports).chart)).toEqual([expect.stringMatching(/^nothing-to-split: .*CanaryWorker/)]);
  });

  test('whose only port is for metrics, as an exporter has, can be released blue/green', () => {
    expect(findings(canary({ mesh: Mesh.none() }, METRICS).chart)).toEqual([]);
  });

  test('stays within maxSurge only if it is told to', () => {
    expect(specOf({})).not.toHaveProperty('withinMaxSurge');
    expect(specOf({ withinMaxSurge: true }).withinMaxSurge).toBe(true);
    expect(specOf({ withinMaxSurge: true })).not.toHaveProperty('splitBy');
  });

  test('cannot both bake and stay within maxSurge', () => {
    const { chart } = canary({ strategy: Strategy.linear({ bakeTime }) });
    MeshDefaults.apply(chart, { withinMaxSurge: true });
    expect(findings(chart)).toEqual([expect.stringContaining('or set withinMaxSurge to false')]);
  });

  test('with weights and no mesh splits by pods, also behind a load balancer', () => {
    const chart = shop();
    const existingService = new ApiObject(chart, 'service', {
      ...{ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' } },
      spec: { type: 'LoadBalancer', selector: { app: 'web' }, ports: [{ name: 'http', port: 8080 }] },
    });
    const mesh = Mesh.none({ metrics: MeshMetrics.OPEN_TELEMETRY });
    const props = { deployment: deployment(chart), existingService, mesh, strategy: Strategy.linear() };
    new CanaryService(chart, 'web', props);
    expect(findings(chart)).toEqual([]);
    expect(names(chart).sort()).toEqual(['CanaryRelease/web', 'Deployment/web', 'Service/web', 'Service/web-canary']);
    expect(find(chart, 'CanaryRelease').spec).toMatchObject({ splitBy: 'Pods', telemetry: 'OpenTelemetry' });
  });

  test('with no mesh is blue/green by its selector, unless it needs batches', () => {
    expect(specOf({ mesh: Mesh.none() })).not.toHaveProperty('splitBy');
    expect(specOf({ mesh: Mesh.none(), withinMaxSurge: true }).splitBy).toBe('Pods');
  });

  test.each([
    [{ strategy: Strategy.linear() }, /^unjudged-release: .*OPEN_TELEMETRY/],
    [{ strategy: Strategy.steps([Step.scale(100), Step.weight(10)]), checks: [JOBS] }, /leave Step.scale out/],
    [{ strategy: Strategy.linear(), checks: [JOBS], keepRejectedPod: bakeTime }, /leave keepRejectedPod out/],
  ])('with weights and no mesh is told what it lacks: %#', (props, message) => {
    expect(findings(canary({ mesh: Mesh.none(), ...props }).chart)).toEqual([expect.stringMatching(message)]);
  });

  test('keeps the check on restarts when no mesh can serve those that it inherits', () => {
    const { chart } = canary({ mesh: Mesh.none() });
    MeshDefaults.apply(chart, { checks: [Check.successRate(99)] });
    expect(namesOf(find(chart, 'CanaryRelease').spec.checks)).toEqual(['container-restarts']);
  });
});

// Lanes through real istiod and Envoy. The test makes the controller's edits, and each caller is a sidecar with no pod.
import { type Scenario, waitFor } from '../../cluster';
import { call } from '../../cluster/traffic/client';
import { deploymentManifest } from '../../constructs/support/fixtures';
import { BACK_PORTS, busyGroup, steered } from '../../constructs/support/lanes';

const PORTS = Object.entries(BACK_PORTS).map(([protocol, port]) => ({ service: 'back', port, protocol }) as any);
const REQUESTS = [
  ...PORTS.map((port) => ({ port, request: {} })),
  { port: PORTS[0], request: { path: '/v1/orders' } },
  { port: PORTS[0], request: { headers: { 'x-tester': 'yes' } } },
];

const PODS = ['v1', 'v2'].map((version) => {
  const ports = Object.entries(BACK_PORTS).map(([name, containerPort]) => ({ name, containerPort }));
  const manifest = deploymentManifest(version, ports, {}, { app: 'back', version });
  manifest.spec.template.spec.containers[0].image = `workload:${version}`;
  return manifest;
});

export async function expectLanes(t: Scenario): Promise<void> {
  const jobs = `${t.namespace}-jobs`;
  await t.addNamespace(jobs);
  const { objects, route } = busyGroup(t.namespace);
  const atRest = route();
  const versions = { back: 'v1', 'back-canary': 'v2' };
  const fenced = objects()
    .filter(({ kind, metadata }) => ['Service', 'DestinationRule'].includes(kind) && metadata.name in versions)
    .map((object) => {
      if (object.kind === 'Service') object.spec.selector.version = versions[object.metadata.name];
      return object;
    });
  await t.kubectl.apply([...PODS, ...fenced, atRest]);

  const pods = [
    ['new-front', t.namespace, 'front', 'f2'],
    ['old-front', t.namespace, 'front', 'f1'],
    ['new-mailer', jobs, 'mailer', 'm2'],
    ['namesake', jobs, 'front', 'f2'],
  ];
  const sidecars = await Promise.all(
    pods.map(([name, namespace, app, revision]) =>
      t.sidecar({ name, namespace, labels: { app, 'pod-template-hash': revision }, opaquePorts: PORTS.slice(2) }),
    ),
  );
  /** For each caller, the revisions that answered any of its requests. */
  const answers = () =>
    Promise.all(
      sidecars.map(async (sidecar) => {
        const samples = await Promise.all(REQUESTS.map(({ port, request }) => call(sidecar.target(port, request))));
        return [
          ...new Set(samples.map(({ target, error, version }) => (error ? `${target}: ${error}` : version))),
        ].join();
      }),
    );
  async function expectAnswers(live: object, expected: string[]): Promise<void> {
    await t.kubectl.apply([live]);
    const check = async () => expect(await answers()).toEqual(expected);
    await waitFor(`the answers ${expected.join()}`, () => check().then(() => true), { seconds: 90 });
    for (let i = 0; i < 5; i++) await check();
  }

  const front = { [`${t.namespace}/front`]: 'f2' };
  const both = { ...front, [`${jobs}/mailer`]: 'm2' };
  await expectAnswers(steered(atRest, { weight: 0, lanes: both }), ['v2', 'v1', 'v2', 'v1']);
  await expectAnswers(steered(atRest, { weight: 100, testers: true, lanes: front }), ['v2', 'v1', 'v2', 'v2']);
  await expectAnswers(atRest, ['v1', 'v1', 'v1', 'v1']);
}

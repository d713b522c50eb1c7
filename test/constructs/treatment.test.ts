// The canary is treated as the stable revision is: the same traffic policy, authorization and monitoring.
import { randomApp } from './treatment/apps';
import { differences, podLabels, treatmentOf } from './treatment/checker';

const APPS = 150;
const FIRST_SEED = Number(process.env.CDK8S_MESH_SEED ?? 1) * APPS;

/** Each app at a commit that changes its pods' version label, at the commit before, and with releases off. */
let apps: { seed: number; manifests: any[]; earlier: any[]; written: any[] }[];

beforeAll(() => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  apps = Array.from({ length: APPS }, (_, i) => FIRST_SEED + i).map((seed) => ({
    seed,
    manifests: randomApp(seed, 'v2'),
    earlier: randomApp(seed, 'v1'),
    written: randomApp(seed, 'v2', false),
  }));
  warn.mockRestore();
}, 300_000);

test("a release's Services are treated as the service's own, and a commit cuts no stable pod off", () => {
  expect(
    apps.flatMap(({ seed, manifests, earlier }) => differences(manifests, earlier).map((what) => `${seed}: ${what}`)),
  ).toEqual([]);
});

test("the app's own Services are treated as they would be without releases", () => {
  for (const { seed, manifests, written } of apps) {
    const treatments = (all: any[]) =>
      ['web', 'web-api', 'plain'].map((name) => treatmentOf(all, name, podLabels(all, name)));
    expect({ seed, treatments: treatments(manifests) }).toEqual({ seed, treatments: treatments(written) });
  }
});

describe('the checker catches', () => {
  type Bug = (manifest: any, asWritten: any) => any;
  const dropCopies =
    (kind: string): Bug =>
    (manifest) =>
      manifest.kind === kind && manifest.metadata.name.endsWith('-canary') ? [] : manifest;
  const leaveAsWritten =
    (kind: string): Bug =>
    (manifest, asWritten) =>
      manifest.kind === kind ? (asWritten ?? manifest) : manifest;
  const onCanary =
    (kind: string, change: (manifest: any) => unknown): Bug =>
    (manifest) => {
      const changed = JSON.parse(JSON.stringify(manifest));
      if (changed.kind === kind && changed.metadata.name.endsWith('-canary')) change(changed);
      return changed;
    };

  test.each<[string, Bug, string]>([
    ['a DestinationRule that is not copied', dropCopies('DestinationRule'), 'trafficPolicy of web-canary'],
    [
      'a copy without its subsets',
      onCanary('DestinationRule', ({ spec }) => delete spec.subsets),
      'trafficPolicy of web-canary',
    ],
    [
      'a copy without its port settings',
      onCanary('DestinationRule', ({ spec }) => delete spec.trafficPolicy.portLevelSettings),
      'trafficPolicy of web-canary',
    ],
    [
      'a subset that follows the new revision',
      leaveAsWritten('DestinationRule'),
      'trafficPolicy of web for a stable pod',
    ],
    ['an AuthorizationPolicy that is not copied', dropCopies('AuthorizationPolicy'), 'policies of web-canary'],
    ['a ReferenceGrant that is not copied', dropCopies('ReferenceGrant'), 'grants of web-canary'],
    ['a Sidecar that does not import the canary', leaveAsWritten('Sidecar'), 'imports of web-canary'],
    ['a ServiceMonitor that scrapes a pod under two names', leaveAsWritten('ServiceMonitor'), 'scrapes of web-canary'],
    [
      'a canary Service that no monitor selects',
      onCanary('Service', ({ metadata }) => delete metadata.labels?.app),
      'scrapes of web-canary',
    ],
    [
      'a canary Service without the waypoint',
      onCanary('Service', ({ metadata }) => delete metadata.labels?.['istio.io/use-waypoint']),
      'service of web-canary',
    ],
    [
      'a canary Service with a load balancer',
      onCanary('Service', ({ spec }) => (spec.type = 'LoadBalancer')),
      'exposure of web-canary',
    ],
  ])('%s', (_, bug, expected) => {
    const caught = apps.some(({ manifests, earlier, written }) => {
      const asWritten = ({ kind, metadata }) =>
        written.find((other) => other.kind === kind && other.metadata.name === metadata.name);
      return differences(
        manifests.flatMap((manifest) => bug(manifest, asWritten(manifest))),
        earlier,
      ).includes(expected);
    });
    expect(caught).toBe(true);
  });
});

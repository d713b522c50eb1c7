import { Chart, Testing } from 'cdk8s';
import {
  CanaryController,
  CanaryService,
  CanaryWorker,
  Findings,
  MeshDefaults,
  MeshService,
  ReleaseGroup,
} from '../../src';
import { GROUP_ANNOTATION, GROUP_LABEL } from '../../src/release/api/names';
import { deployment, deploymentManifest, find, findings, shop } from './support/fixtures';

function service(chart, name = 'web', props = {}, image = 'web:1') {
  const { template } = deploymentManifest(name).spec;
  template.spec.containers[0].image = image;
  const workload = deployment(chart, name, undefined, { template });
  return new CanaryService(chart, name, { deployment: workload, serviceName: name, ...props });
}
const worker = (chart) => new CanaryWorker(chart, 'mailer', { deployment: deployment(chart, 'mailer') });
const beside = (chart, id = 'pay', namespace: string | null = id) =>
  new Chart(chart.node.root, id, { namespace: namespace ?? undefined });
const groupOf = (chart, name = 'web') => find(chart, 'CanaryRelease', name).spec.group;

function checkout(props = {}, image?: string, serviceProps = {}) {
  const chart = shop();
  const services = [service(chart, 'web', serviceProps), service(chart, 'api', {}, image), worker(chart)];
  new ReleaseGroup(chart, 'checkout', { services, ...props });
  return chart;
}

test("every member's release and Deployment name the same revision of the group", () => {
  const chart = checkout();
  const group = groupOf(chart);
  const members = [{ name: 'web' }, { name: 'api' }, { name: 'mailer' }];
  expect(group).toEqual({ name: 'checkout', revision: expect.stringMatching(/^\w{10}$/), members });
  for (const { name } of members) {
    expect(find(chart, 'CanaryRelease', name)).toMatchObject({
      metadata: { labels: { [GROUP_LABEL]: 'checkout' } },
      spec: { group },
    });
    expect(find(chart, 'Deployment', name).metadata.annotations[GROUP_ANNOTATION]).toBe(`checkout/${group.revision}`);
  }
  expect(findings(chart)).toEqual([]);
});

test('joining a group changes no pod template', () => {
  const alone = shop();
  service(alone);
  expect(find(checkout(), 'Deployment').spec).toEqual(find(alone, 'Deployment').spec);
  expect(JSON.stringify(Testing.synth(alone))).not.toContain('group');
});

test("the revision follows every member's template and the mode, and no other setting", () => {
  const [usual, again, tuned, ...others] = [
    checkout(),
    checkout(),
    checkout({}, undefined, { minRequests: 7 }),
    checkout({}, 'web:2'),
    checkout({ inOrder: true }),
  ].map((chart) => groupOf(chart).revision);
  expect([again, tuned]).toEqual([usual, usual]);
  expect(new Set([usual, ...others]).size).toBe(3);
});

test('members in several namespaces are named with them, and a late one counts', () => {
  const chart = shop();
  const group = new ReleaseGroup(chart.node.root as any, 'CheckOut flow', {
    services: [service(chart)],
    inOrder: true,
  });
  groupOf(chart);
  group.addService(service(beside(chart), 'api'));
  expect(groupOf(chart)).toMatchObject({
    name: 'check-out-flow',
    mode: 'InOrder',
    members: [
      { name: 'web', namespace: 'shop' },
      { name: 'api', namespace: 'pay' },
    ],
  });
});

test('with releases off for all members, the group leaves no trace', () => {
  const chart = checkout();
  MeshDefaults.apply(chart, { releases: false });
  expect(JSON.stringify(Testing.synth(chart))).not.toContain('checkout');
});

test('stages and clusters may each have a group of one name', () => {
  const app = Testing.app();
  for (const [id, namespace, cluster] of ['a staging eu', 'b prod eu', 'c prod us'].map((text) => text.split(' '))) {
    const chart = new Chart(app, id, { namespace });
    MeshDefaults.apply(chart, { cluster });
    new ReleaseGroup(id === 'c' ? app : chart, 'checkout', { services: [service(chart)] });
  }
  expect(findings(app)).toEqual([]);
  expect(app.charts.map((chart) => groupOf(chart).name)).toEqual(['checkout', 'checkout', 'checkout']);
});

const withDefaults = (chart, defaults) => (MeshDefaults.apply(chart, defaults), chart);

test.each<[string, (chart, web) => object, RegExp]>([
  ['no member', () => ({ services: [] }), /^invalid-group: the group has 0 members/],
  ['a bad name', () => ({ groupName: 'Check_out' }), /^invalid-name: "Check_out" cannot name a group/],
  ['a member twice', (_, web) => ({ services: [web, web] }), /^invalid-group: "shop\/web" is listed twice/],
  ['lanes in order', () => ({ lanes: true, inOrder: true }), /^invalid-group: .*leave out lanes or inOrder/],
  [
    'a member of another group',
    (chart, web) => (new ReleaseGroup(chart, 'first', { services: [web] }), {}),
    /^invalid-group: "shop\/web" is already a member of "shop\/first"/,
  ],
  [
    "another group's name",
    (chart) => (new ReleaseGroup(chart, 'first', { services: [worker(chart)] }), { groupName: 'first' }),
    /^invalid-group: "shop\/first" is named "first" too/,
  ],
  [
    'members in two clusters',
    (chart, web) => {
      MeshDefaults.apply(chart, { cluster: 'eu' });
      return { services: [web, worker(withDefaults(beside(chart), { cluster: 'us' }))] };
    },
    /^invalid-group: .*"shop\/web" is for cluster "eu" and "pay\/mailer" for cluster "us"/,
  ],
  [
    'one member for all clusters',
    (chart, web) => ({ services: [web, worker(withDefaults(beside(chart), { cluster: 'us' }))] }),
    /^invalid-group: "shop\/web" is for every cluster and "pay\/mailer" for cluster "us"/,
  ],
  [
    'releases off for one member',
    (chart, web) => ({ services: [web, worker(withDefaults(beside(chart), { releases: false }))] }),
    /^invalid-group: releases are switched off for "pay\/mailer"/,
  ],
  [
    'one member without a namespace',
    (chart, web) => ({ services: [web, worker(beside(chart, 'pay', null))] }),
    /^namespace-required: "pay\/mailer" states no namespace/,
  ],
  [
    'a member that was removed',
    (chart, web) => {
      const services = [web, worker(chart)];
      chart.node.tryRemoveChild('mailer');
      return { services };
    },
    /^invalid-group: "shop\/mailer" has been removed/,
  ],
  [
    'two controller classes',
    (chart, web) => ({ services: [web, service(chart, 'api', { controllerClass: 'blue' })] }),
    /^split-group: it is for the controller of class "blue" and shop\/web is for the controller without a class/,
  ],
  [
    'a namespace that the controller does not watch',
    (chart, web) => {
      new CanaryController(beside(chart, 'platform'), 'controller', { namespaces: ['shop'] });
      return { services: [web, worker(beside(chart))] };
    },
    /^split-group: .* does not watch namespace "pay"/,
  ],
  [
    'a later sync wave',
    (chart, web) => {
      const metadata = { annotations: { 'argocd.argoproj.io/sync-wave': '1' } };
      return { services: [web, service(chart, 'api', { metadata })] };
    },
    /^group-across-waves: .*sync wave 1 only when the release of shop\/web in wave 0 has ended/,
  ],
])('a group with %s stops the synth', (_name, build, expected) => {
  const chart = shop();
  const web = service(chart);
  new ReleaseGroup(chart, 'checkout', { services: [web], ...build(chart, web) });
  expect(findings(chart.node.root)).toEqual([expect.stringMatching(expected)]);
  expect(Findings.of(chart.node.root).list()[0].severity).toBe('error');
});

test('what has no release, or belongs to another app, is refused at once', () => {
  const chart = shop();
  const plain = new MeshService(chart, 'plain', { deployment: deployment(chart) } as any);
  const group = (member) => () => new ReleaseGroup(chart, 'checkout', { services: [member] });
  expect(group(plain)).toThrow('[shop/checkout] invalid-group: "shop/plain" has no releases');
  expect(group(undefined)).toThrow('undefined has no releases');
  expect(group(service(shop()))).toThrow('"shop/web" belongs to another app');
});

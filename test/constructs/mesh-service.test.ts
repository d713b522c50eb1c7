import { MeshPort, MeshService } from '../../src';
import { deployment, deploymentManifest, find, findings, names, shop, split } from './support/fixtures';

const version = (chart, name, ports?) => ({
  name,
  deployment: deployment(chart, name, ports, {}, { app: 'web', version: name }),
});

test('a plain service is one Service, and leaves its Deployment alone', () => {
  const chart = shop();
  new MeshService(chart, 'web', { serviceName: 'web', deployment: deployment(chart) });
  expect(names(chart)).toEqual(['Deployment/web', 'Service/web']);
  expect(find(chart, 'Deployment').spec).toEqual(deploymentManifest().spec);
});

test('versions become subsets behind the labels that they share, and split by weight', () => {
  const chart = shop();
  const service = new MeshService(chart, 'web', {
    serviceName: 'web',
    versions: [{ ...version(chart, 'v1'), weight: 90 }],
  });
  service.addVersion({ ...version(chart, 'v2', [{ name: 'http', containerPort: 9090 }]), weight: 10 });
  expect(find(chart, 'Service').spec).toMatchObject({
    selector: { app: 'web' },
    ports: [{ port: 8080, targetPort: 'http' }],
  });
  expect(find(chart, 'DestinationRule').spec.subsets).toEqual(
    ['v1', 'v2'].map((name) => ({ name, labels: { app: 'web', version: name } })),
  );
  const route = find(chart, 'VirtualService');
  expect([route.metadata.labels, split(route.spec.http[0])]).toEqual([undefined, ['web/v1:8080=90', 'web/v2:8080=10']]);
});

test('a port is targeted by number where a version does not name it', () => {
  const chart = shop();
  new MeshService(chart, 'web', {
    serviceName: 'web',
    versions: [version(chart, 'v1'), version(chart, 'v2', [{ containerPort: 8080 }])],
  });
  expect(find(chart, 'Service').spec.ports).toMatchObject([{ port: 8080, targetPort: 8080 }]);
});

test('a port takes its protocol from whichever version names it', () => {
  const chart = shop();
  new MeshService(chart, 'web', {
    serviceName: 'web',
    versions: [version(chart, 'v1', [{ containerPort: 8080 }]), version(chart, 'v2')],
  });
  expect(find(chart, 'Service').spec.ports).toMatchObject([{ port: 8080, targetPort: 8080, appProtocol: 'http' }]);
});

const selected = { selector: { app: 'db' }, ports: [MeshPort.tcp(5432)] };
test.each<[(chart) => any, string]>([
  [() => ({ ports: selected.ports }), 'the service selects no pods'],
  [
    (chart) => ({ versions: ['a', 'b'].map((name) => ({ name, deployment: deployment(chart, name) })) }),
    'share no label',
  ],
  [(chart) => ({ deployment: deployment(chart), selector: { app: 'db' } }), 'misses the pods of Deployment "web"'],
  [() => ({ ...selected, versions: [{ name: 'v1.0', labels: { v: '1' } }] }), 'has an invalid name'],
  [() => ({ ...selected, versions: [{ name: 'v1' }] }), 'selects no pods of its own'],
  [() => ({ ...selected, versions: [{ name: 'v1', labels: { v: '1' }, weight: -1 }] }), 'has the weight -1'],
  [() => ({ ...selected, versions: [{ name: 'v1', labels: { v: '1' }, weight: 60 }] }), 'add up to 60'],
  [
    (chart) => ({ versions: [{ ...version(chart, 'v1'), labels: { v: '1' } }] }),
    'which the pods of its Deployment lack',
  ],
])('pods that cannot be told or found are one finding (%#)', (props, message) => {
  const chart = shop();
  new MeshService(chart, 'web', props(chart));
  expect(findings(chart)).toEqual([expect.stringContaining(message)]);
});

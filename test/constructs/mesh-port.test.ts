import { JsonPatch } from 'cdk8s';
import { MeshPort } from '../../src';
import { canary, find, findings, split } from './support/fixtures';

const portsOf = (chart, name = 'web') =>
  find(chart, 'Service', name).spec.ports.map(
    (port) => `${port.name} ${port.port}>${port.targetPort} ${port.appProtocol ?? port.protocol}`,
  );

test('each factory gives the name and appProtocol, and each split port a pair to its own port', () => {
  const { http, http2, grpc, grpcWeb, tcp, tls, metrics } = MeshPort;
  const ports = [
    http(1),
    http2(2),
    grpc(3),
    grpcWeb(4),
    tcp(5),
    tls(6),
    metrics(7),
    http(8, { split: false }),
    http(9, { name: 'admin' }),
  ];
  const { chart } = canary({ ports }, []);
  expect(portsOf(chart)).toEqual([
    'http 1>1 http',
    'http2 2>2 http2',
    'grpc 3>3 grpc',
    'grpc-web 4>4 grpc-web',
    'tcp 5>5 tcp',
    'tls 6>6 tls',
    'http-metrics 7>7 http',
    'http-8 8>8 http',
    'http-admin 9>9 http',
  ]);
  expect(portsOf(chart, 'web-canary')).toEqual(portsOf(chart));

  const { spec } = find(chart, 'VirtualService');
  const rows = (layer) => spec[layer].map((rule) => [rule.match[0].port, ...split(rule)]);
  const pair = (port) => [port, `web:${port}=100`, `web-canary:${port}=0`];
  expect([rows('http'), rows('tcp'), rows('tls')]).toEqual([[1, 2, 3, 4, 9].map(pair), [pair(5)], [pair(6)]]);
  expect(spec.tls[0].match[0].sniHosts).toEqual(spec.hosts);
});

test('container ports that are not listed are inferred from their names, and targeted by name', () => {
  const { chart } = canary({ ports: [MeshPort.http(80, { targetPort: 8080 })] }, [
    { name: 'web', containerPort: 8080 },
    { name: 'grpc-webhook', containerPort: 9000 },
    { name: 'https', containerPort: 8443 },
    { name: 'metrics', containerPort: 9100 },
    { containerPort: 53, protocol: 'UDP' },
  ]);
  expect(portsOf(chart)).toEqual([
    'http 80>web http',
    'grpc-webhook 9000>grpc-webhook grpc',
    'https 8443>https tls',
    'http-metrics 9100>metrics http',
    'udp 53>53 UDP',
  ]);
  expect(find(chart, 'VirtualService').spec.http.map(({ match }) => match[0].port)).toEqual([80, 9000]);
});

test('the ports of a sidecar container count, and those of an init container do not', () => {
  const { chart, workload } = canary();
  workload.addJsonPatch(
    JsonPatch.add('/spec/template/spec/initContainers', [
      { restartPolicy: 'Always', ports: [{ name: 'redis', containerPort: 6379 }] },
      { ports: [{ containerPort: 1 }] },
    ]),
  );
  expect(portsOf(chart)).toEqual(['http 8080>http http', 'redis 6379>redis tcp']);
});

const http = [{ name: 'http', containerPort: 8080 }];
test.each([
  [[], [{ containerPort: 80 }], 'unknown-protocol: container port 80 does not state its protocol; list it in ports'],
  [[], [{ name: 'web', containerPort: 80 }], 'unknown-protocol: container port 80 ("web")'],
  [[], [], 'nothing-to-split: the service has no port'],
  [[MeshPort.http(70000)], [], 'invalid-port: 70000 is no port number'],
  [[MeshPort.http(80, { targetPort: 1.5 })], [], 'invalid-port: 1.5 is no port number'],
  [[MeshPort.http(80), MeshPort.grpc(80)], [], 'invalid-port: port 80 is listed twice'],
  [
    [MeshPort.http(80)],
    http,
    'port 80 leads to 80, which the containers do not declare; declare it there, or set targetPort to one of "http"',
  ],
  [[MeshPort.http(80, { name: 'A b' })], [], '"http-A b" cannot name a port'],
  [[MeshPort.http(80, { name: 'a' }), MeshPort.http(81, { name: 'a' })], [], 'two ports are named "http-a"'],
  [[MeshPort.http(8080, { targetPort: 81 })], [...http, { containerPort: 81 }], '8080 already leads elsewhere'],
])('a bad port is one finding (%#)', (ports, containerPorts, message) => {
  expect(findings(canary({ ports }, containerPorts).chart)).toEqual([expect.stringContaining(message)]);
});

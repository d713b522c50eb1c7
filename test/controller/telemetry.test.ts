import { telemetryNamed } from '../../src/analysis/telemetry';
import { selector } from '../../src/analysis/telemetry/telemetry';

test.each([
  ['success', '', false], ['success', '5', false], ['failure', '', true], ['failure', '14', true], ['success', '12', true],
])('Linkerd\'s %s with gRPC status "%s" counts as failed: %s', (classification, grpc, failed) => {
  expect(telemetryNamed('Linkerd').failed({ classification, grpc_status: grpc })).toBe(failed);
});

test.each([
  [undefined, 'reporter="source"'],
  ['IstioWaypoint', 'reporter=~"waypoint|source"'],
  ['Linkerd', 'direction="outbound"'],
] as const)("telemetry %s leaves out the pods' own view", (name, matcher) => {
  expect(telemetryNamed(name).requests('shop', 'web')).toContain(matcher);
  expect(telemetryNamed(name).latencies('shop', 'web')).toContain(matcher);
});

test('each of several values stays text', () => {
  expect(selector('up', { job: ['a.*', 'b|"'] })).toBe(String.raw`up{job=~"a\\.\\*|b\\|\""}`);
});

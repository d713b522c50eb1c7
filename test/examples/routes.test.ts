import { type Chart, Testing, Yaml } from 'cdk8s';
import { FrontDoorChart } from '../../examples/front-door/chart';
import { ProtocolChart } from '../../examples/protocol/chart';
import { Findings, MeshRoute, type MeshService } from '../../src';

const protocol = (tlsEndsAt: 'gateway' | 'pod') => new ProtocolChart(Testing.app(), 'protocol', { tlsEndsAt });
const yamlOf = (chart: Chart, ...wanted: string[]) =>
  Yaml.stringify(...Testing.synth(chart).filter(({ kind, metadata }) => wanted.includes(`${kind}/${metadata.name}`)));

test("front-door's one route keeps its order, with a pair in every rule", () => {
  const chart = new FrontDoorChart(Testing.app(), 'front-door');
  expect(yamlOf(chart, 'VirtualService/web-proxy')).toMatchSnapshot();
  expect(Findings.of(chart).list()).toEqual([]);
});

test.each(['gateway', 'pod'] as const)("protocol's port and route agree where TLS ends at the %s", (end) => {
  const chart = protocol(end);
  expect(yamlOf(chart, 'Service/admin', 'VirtualService/workflows')).toMatchSnapshot();
  expect(Findings.of(chart).list()).toEqual([]);
});

test("one team's HTTP rule to the other's opaque port stops the synth", () => {
  const chart = protocol('pod');
  (chart.node.findChild('route') as MeshRoute).addRule({
    backends: [(chart.node.findChild('service') as MeshService).backend({ port: 81 })],
  });
  expect(() => Testing.synth(chart)).toThrow(/\[protocol\/route\].*opaque/);
});

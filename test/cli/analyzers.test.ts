// `check` beside `istioctl analyze`, on Istio's own test files. Each case runs one analyzer, and is compared with that
// one's rules.
import { join } from 'node:path';
import { cli } from './support';
import { readInput } from '../../src/cli/input';
import { corpusTest, readCorpus } from '../support/corpus';

const AGREEMENTS = [
  { analyzer: 'ConflictingMeshGatewayHosts', codes: ['IST0109'], rules: ['duplicate-mesh-host', 'nested-mesh-host'] },
  { analyzer: 'DestinationHost', codes: ['IST0112'], rules: ['ambiguous-port'] },
  { analyzer: 'PortName', codes: ['IST0118'], rules: ['unstated-protocol'] },
  { analyzer: 'CollectionValidation', codes: ['IST0130', 'IST0131'], rules: ['unreachable-rule', 'unreachable-match'] },
  { analyzer: 'virtualservice.Gateway', codes: ['IST0132'], rules: ['host-not-on-gateway'] },
  { analyzer: 'DestinationHost', codes: ['IST0140'], rules: ['subset-bypass'] },
  { analyzer: 'virtualservice.DestinationRule', codes: ['IST0101'], rules: ['missing-subset'] },
  // Its other missing references are hosts, which may live elsewhere.
  { analyzer: 'DestinationHost', codes: ['IST0101'], rules: ['missing-port'], among: /bogusport/ },
  { analyzer: 'ServiceAssociation', codes: ['IST0137'], rules: ['shared-pod-port'] },
  // Where the Service ports have different numbers, Istio reports two protocols on one pod port as IST0137 alone.
  { analyzer: 'ServiceAssociation', codes: ['IST0116', 'IST0137'], rules: ['conflicting-protocols'] },
];

const distinct = (names) => [...new Set(names)].sort();

for (const { analyzer, codes, rules, among = /./ } of AGREEMENTS) {
  corpusTest(`${rules.join(' and ')} flag what Istio flags as ${codes.join(' and ')}, and nothing else`, async () => {
    const cwd = join(process.env.CDK8S_MESH_CORPUS!, 'istio-analyzers');
    const cases = readCorpus('istio-analyzers/EXPECTED.yaml')[0].filter((one) => one.analyzer.includes(analyzer));
    expect(cases.flatMap(({ expected }) => expected).some(({ code }) => codes.includes(code))).toBe(true);
    for (const { files, expected } of cases) {
      const { stdout } = await cli(['check', '-o', 'json', ...files], { cwd });
      const objects = await readInput(files.map((file) => join(cwd, file)));
      const ours = JSON.parse(stdout)
        .filter(({ rule }) => rules.includes(rule))
        .map(({ file, line, message }) => {
          const { manifest } = objects.findLast((object) => object.file === join(cwd, file) && object.line <= line)!;
          const { namespace, name } = manifest.metadata!;
          return [namespace, /Deployment "(.*?)"/.exec(message)?.[1] ?? name].filter(Boolean).join('/');
        });
      const istios = expected
        .filter(({ code, resource }) => codes.includes(code) && among.test(resource))
        .map(({ resource }) => resource.split(' ')[1]);
      // Two rules, like two codes, may each flag one object. Otherwise the counts must agree too.
      const listed = (names) => (rules.length > 1 ? distinct(names) : names.sort());
      expect({ files, flagged: listed(ours) }).toEqual({ files, flagged: listed(istios) });
    }
  });
}

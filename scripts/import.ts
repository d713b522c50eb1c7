// Regenerates imports/ from the CRDs that the test cluster pins, and from schemas/ for the APIs that no module holds.
// Needs Go.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseAllDocuments, stringify } from 'yaml';

const ROOT = join(__dirname, '..');
const UPSTREAM = [
  {
    module: 'istio.io/api',
    file: 'kubernetes/customresourcedefinitions.gen.yaml',
    kinds: ['DestinationRule', 'ServiceEntry', 'VirtualService'],
    version: 'v1',
  },
  ...[
    ['HTTPRoute', 'v1'],
    ['GRPCRoute', 'v1'],
    ['ReferenceGrant', 'v1beta1'],
  ].map(([kind, version]) => ({
    module: 'sigs.k8s.io/gateway-api',
    file: `config/crd/standard/gateway.networking.k8s.io_${kind.toLowerCase()}s.yaml`,
    kinds: [kind],
    version,
  })),
];
const OWN = ['smi.yaml', 'pod-monitor.yaml'];

interface Crd {
  spec: { names: { kind: string }; versions: { name: string }[] };
}

function read(file: string): Crd[] {
  return parseAllDocuments(readFileSync(file, 'utf8')).map((document) => document.toJS());
}

function folderOf(module: string): string {
  const cwd = join(ROOT, 'test/cluster/tools/istiod');
  const go = (...args: string[]) => execFileSync('go', args, { cwd, encoding: 'utf8' }).trim();
  go('mod', 'download', module);
  return go('list', '-m', '-f', '{{.Dir}}', module);
}

// A schema's description is a string; a field that is itself named "description" is an object, and stays.
const withoutDescriptions = (key: unknown, value: unknown) =>
  key === 'description' && typeof value === 'string' ? undefined : value;

const crds = [
  ...UPSTREAM.flatMap(({ module, file, kinds, version }) =>
    read(join(folderOf(module), file))
      .filter((crd) => kinds.includes(crd?.spec.names.kind))
      .map((crd) => ({
        ...crd,
        spec: { ...crd.spec, versions: crd.spec.versions.filter(({ name }) => name === version) },
      })),
  ),
  ...OWN.flatMap((file) => read(join(__dirname, 'schemas', file))),
];

const scratch = mkdtempSync(join(tmpdir(), 'cdk8s-mesh-import-'));
try {
  const source = join(scratch, 'crds.yaml');
  writeFileSync(source, crds.map((crd) => stringify(crd, withoutDescriptions)).join('---\n'));
  const cdk8s = join(ROOT, 'node_modules/.bin/cdk8s');
  const options = ['--language', 'typescript', '--output', join(ROOT, 'imports'), '--no-save', '--no-check-upgrade'];
  execFileSync(cdk8s, ['import', source, ...options], { cwd: scratch, stdio: 'inherit' });
} finally {
  rmSync(scratch, { recursive: true });
}

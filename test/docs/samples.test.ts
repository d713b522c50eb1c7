import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { parseAllDocuments } from 'yaml';
import { compile } from './compile';
import { samplesIn } from './pages';

const TYPESCRIPT = samplesIn('ts', 'typescript');

test('every TypeScript sample compiles, and one with a wrong prop would not', () => {
  const wrong = {
    page: 'wrong.md',
    line: 10,
    code: "new CanaryService(chart, 'web', {\n  deployment,\n  servceName: 'web',\n});",
  };
  expect(TYPESCRIPT.length).toBeGreaterThan(20);
  expect(compile([...TYPESCRIPT, wrong])).toEqual([
    expect.stringMatching(/^wrong\.md:12: .*'servceName' does not exist/),
  ]);
});

test("the README's example synthesizes the files that its commands apply", () => {
  const outdir = (process.env.CDK8S_OUTDIR = mkdtempSync(join(tmpdir(), 'readme-')));
  const objectsIn = (file: string) =>
    parseAllDocuments(readFileSync(join(outdir, file), 'utf8')).map(
      (document) => `${document.get('kind')}/${document.getIn(['metadata', 'name'])}`,
    );
  try {
    new Function('require', transformSync(TYPESCRIPT[0].code, { loader: 'ts', format: 'cjs' }).code)(require);
    expect(objectsIn('platform.k8s.yaml')).toContain('CustomResourceDefinition/canaryreleases.cdk8s-mesh.dev');
    expect(objectsIn('shop.k8s.yaml')).toEqual(
      expect.arrayContaining(['CanaryRelease/web', 'VirtualService/web', 'Service/web-canary']),
    );
  } finally {
    delete process.env.CDK8S_OUTDIR;
    rmSync(outdir, { recursive: true });
  }
});

const parsePython = (code: string) =>
  spawnSync('python3', ['-c', 'import ast, sys; ast.parse(sys.stdin.read())'], { input: code });

(parsePython('').error ? test.skip : test)(
  'every Python sample parses, and a broken one would not (needs python3)',
  () => {
    const samples = [...samplesIn('python', 'py'), { page: 'wrong.md', line: 10, code: 'CanaryService(chart, "web"' }];
    expect(
      samples.filter(({ code }) => parsePython(code).status !== 0).map(({ page, line }) => `${page}:${line}`),
    ).toEqual(['wrong.md:10']);
  },
);

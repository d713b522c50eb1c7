// Type-checks samples against the library's source, in memory and in one program.
import { join } from 'node:path';
import * as ts from 'typescript';
import * as library from '../../src';
import { ROOT, type Sample } from './pages';

/** What a sample may use without declaring it. */
const SURROUNDINGS = `declare global {
  const app: import('cdk8s').App;
  const chart: import('cdk8s').Chart, platform: typeof chart;
  const helm: import('cdk8s').Helm;
  const deployment: import('cdk8s-plus-27').Deployment, v1: typeof deployment, v2: typeof deployment;
  const api: import('cdk8s-mesh').CanaryService, service: typeof api;
  const reviews: import('cdk8s-mesh').MeshService;
  const expect: typeof import('@jest/globals').expect;
}`;

/** Given to a sample that has no imports of its own. It is one line, so that the sample's lines keep their numbers. */
const IMPORTS = `import { Chart, Duration, Include, JsonPatch } from 'cdk8s'; import { ${Object.keys(library).join(', ')} } from 'cdk8s-mesh';`;

const OPTIONS: ts.CompilerOptions = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Node16,
  lib: ['lib.es2023.d.ts'],
  types: ['node'],
  typeRoots: [join(ROOT, 'node_modules/@types')],
  paths: { 'cdk8s-mesh': [join(ROOT, 'src/index.ts')] },
};

/** Each error, as `page:line: message`. The library's own errors are left to the type check. */
export function compile(samples: Sample[]): string[] {
  const sources = [{ page: 'the surroundings', line: 1, code: SURROUNDINGS }, ...samples.map(withImports)];
  // As if in test/e2e, so that the sample of a scenario finds its support.
  const files = new Map(sources.map((source, i) => [join(ROOT, `test/e2e/sample-${i}.ts`), source]));
  const host = ts.createCompilerHost(OPTIONS);
  host.readFile = (name) => files.get(name)?.code ?? ts.sys.readFile(name);
  const program = ts.createProgram([...files.keys()], OPTIONS, host);

  return [...files].flatMap(([name, { page, line }]) => {
    const file = program.getSourceFile(name)!;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start = 0, messageText }) =>
        `${page}:${line + file.getLineAndCharacterOfPosition(start).line}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    );
  });
}

const withImports = (sample: Sample) =>
  /^import /m.test(sample.code) ? sample : { ...sample, code: IMPORTS + sample.code };

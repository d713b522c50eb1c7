import * as cdk8s from 'cdk8s';
import { transformSync } from 'esbuild';
import { parseAllDocuments, stringify } from 'yaml';
import * as library from '../../../src';
import { cli } from '../support';

export const importObjects = (objects: readonly object[], ...flags: string[]) =>
  cli(['import', '-', ...flags], {
    stdin: objects.map((object) => stringify(object, { version: '1.1' })).join('---\n'),
  });

/** Runs an imported app, and returns what its `app.synth()` would write. */
export function synthesize(source: string): any[] {
  let manifests: any[] = [];
  class App extends cdk8s.App {
    override synth() {
      manifests = parse(this.synthYaml());
    }
  }
  const modules = { cdk8s: { ...cdk8s, App }, 'cdk8s-mesh': library };
  new Function('require', transformSync(source, { loader: 'ts', format: 'cjs' }).code)((name: string) => modules[name]);
  return manifests;
}

const parse = (text: string) =>
  parseAllDocuments(text, { schema: 'yaml-1.1' })
    .map((document) => document.toJS())
    .filter(Boolean);

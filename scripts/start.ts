// Runs `cdk8s synth` in every TypeScript example, and says what it wrote.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseAllDocuments } from 'yaml';

const ROOT = join(__dirname, '..');
const CDK8S = join(ROOT, 'node_modules/cdk8s-cli/bin/cdk8s');

const examples = readdirSync(join(ROOT, 'examples'))
  .map((name) => join(ROOT, 'examples', name))
  .filter((folder) => existsSync(join(folder, 'main.ts')));

for (const cwd of examples) {
  execFileSync(process.execPath, [CDK8S, 'synth', '--no-check-upgrade'], {
    cwd,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  for (const name of readdirSync(join(cwd, 'dist'))) {
    const file = join(cwd, 'dist', name);
    console.log(relative(ROOT, file));
    for (const document of parseAllDocuments(readFileSync(file, 'utf8'))) {
      console.log(`  ${String(document.get('kind')).padEnd(26)}${document.getIn(['metadata', 'name'])}`);
    }
  }
}
console.log(
  '\nApply the platform file first: it brings the controller and its CRD. `npm run demo` shows a release as it happens.',
);

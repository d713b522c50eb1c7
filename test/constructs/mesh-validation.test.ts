// The plugin under the real `cdk8s synth`, on an app that uses no construct of ours.
import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { folderWith, WILDCARD } from '../cli/files';

const ROOT = join(__dirname, '../..');
const [library] = buildSync({
  entryPoints: [join(ROOT, 'src/index.ts')],
  bundle: true,
  platform: 'node',
  packages: 'external',
  write: false,
}).outputFiles;

function synth(lastLine = '') {
  const cwd = folderWith({
    'cdk8s.yaml':
      'language: typescript\napp: node main.js\nvalidations: [{package: ./mesh, version: 1.0.0, class: MeshValidation}]\n',
    'mesh/index.js': library.text,
    'web.yaml': WILDCARD,
    'main.js': `const { App, Chart, Include } = require('cdk8s');
      const app = new App();
      new Include(new Chart(app, 'shop'), 'web', { url: 'web.yaml' });
      ${lastLine}
      app.synth();`,
  });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const args = [
    'node_modules/cdk8s-cli/bin/cdk8s',
    'synth',
    '--no-check-upgrade',
    '--validation-reports-output-file',
    'report.json',
  ];
  const { status } = spawnSync(process.execPath, args, { cwd });
  return { status, report: JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).reports[0] };
}

test('an error fails the synth, and names the construct and the field', () => {
  expect(synth()).toMatchObject({
    status: 2,
    report: {
      summary: { status: 'failure' },
      violations: [
        {
          ruleName: 'wildcard-mesh-host (error)',
          violatingConstructs: [
            { constructPath: expect.stringMatching(/^shop\/web/), locations: ['VirtualService spec.hosts[0]'] },
          ],
        },
      ],
    },
  });
});

test('charts of different clusters are checked apart', () => {
  const result = synth(`const { Findings, MeshDefaults } = require('./mesh');
    new Include(new Chart(app, 'copy'), 'web', { url: 'web.yaml' });
    MeshDefaults.apply(app.node.findChild('shop'), { cluster: 'eu' });
    MeshDefaults.apply(app.node.findChild('copy'), { cluster: 'us' });
    Findings.of(app).acknowledge('wildcard-mesh-host', 'a fork');`);
  expect(result).toMatchObject({ status: 0, report: { summary: { status: 'success' }, violations: [] } });
});

test('what the app acknowledges passes', () => {
  expect(synth("require('./mesh').Findings.of(app).acknowledge('wildcard-mesh-host', 'a fork');")).toMatchObject({
    status: 0,
    report: { summary: { status: 'success' }, violations: [] },
  });
});

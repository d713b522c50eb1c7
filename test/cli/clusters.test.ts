// The commands on files, on the output of an app for two clusters.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { App, Chart, Duration, YamlOutputType } from 'cdk8s';
import { folderWith, WILDCARD } from './files';
import { cli } from './support';
import { CanaryService, MeshDefaults } from '../../src';
import { deployment } from '../constructs/support/fixtures';

function synthesized(yamlOutputType = YamlOutputType.FILE_PER_CHART): string {
  const app = new App({ outdir: folderWith({}), yamlOutputType });
  for (const [cluster, seconds] of [
    ['eu', 1],
    ['us', 2],
  ] as const) {
    const chart = new Chart(app, cluster, { namespace: 'shop' });
    MeshDefaults.apply(chart, { cluster });
    // Without folders, cdk8s has one file for each name.
    const name = yamlOutputType === YamlOutputType.FILE_PER_RESOURCE ? `web-${cluster}` : 'web';
    new CanaryService(chart, 'web', {
      deployment: deployment(chart, name),
      serviceName: name,
      hosts: ['shop.example.com'],
      gateways: ['ingress/public'],
      timeout: Duration.seconds(seconds),
    });
  }
  app.synth();
  return app.outdir;
}

const REQUEST = ['--url', 'http://shop.example.com/', '--gateway', 'ingress/public', '-o', 'json'];

test.each(['FILE_PER_APP', 'FILE_PER_CHART', 'FILE_PER_RESOURCE', 'FOLDER_PER_CHART_FILE_PER_RESOURCE'])(
  'check finds nothing in the layout %s',
  async (layout) => {
    expect(await cli(['check', synthesized(YamlOutputType[layout]), '-o', 'json'])).toMatchObject({
      code: 0,
      stdout: '[]\n',
    });
  },
);

test('check finds duplicates within a cluster', async () => {
  const folder = synthesized();
  cpSync(join(folder, 'us.k8s.yaml'), join(folder, 'us2.k8s.yaml'));
  const { code, stdout } = await cli(['check', '.', '-o', 'json'], { cwd: folder });
  const duplicates = JSON.parse(stdout).filter(({ rule }) => rule === 'duplicate-object');
  expect(code).toBe(1);
  expect(new Set(duplicates.map(({ file }) => file))).toEqual(new Set(['us2.k8s.yaml']));
  expect(duplicates[0].message).toMatch(/^in cluster "us", .* also defined by us.k8s.yaml/);
});

test('explain answers for the cluster that is named, or for the only one', async () => {
  const folder = synthesized();
  const timeout = async (...args: string[]) =>
    JSON.parse((await cli(['explain', ...args, ...REQUEST])).stdout).timeoutMillis;
  expect(await timeout(folder, '--cluster', 'eu')).toBe(1000);
  expect(await timeout(folder, '--cluster', 'us')).toBe(2000);
  expect(await timeout(join(folder, 'us.k8s.yaml'))).toBe(2000);
});

test("graph draws one cluster's routes", async () => {
  const { stdout } = await cli(['graph', synthesized(YamlOutputType.FILE_PER_RESOURCE), '--cluster', 'us']);
  expect(stdout).toContain('web-us');
  expect(stdout).not.toContain('web-eu');
});

test.each([[['explain', ...REQUEST]], [['graph']], [['graph', '--cluster', 'ap']]])(
  '%j asks which cluster',
  async (args) => {
    expect(await cli([...args, synthesized()])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('pass --cluster with one of "eu", "us"'),
    });
  },
);

test('a cluster cannot be chosen from files that name none', async () => {
  expect(await cli(['graph', '--cluster', 'eu'], { stdin: WILDCARD })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('leave --cluster out'),
  });
});

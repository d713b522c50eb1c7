import { type Project, YamlFile } from 'projen';

const RUNNER = 'ubuntu-24.04';
// Trusted publishing needs the npm of Node 24.
const NODE = { uses: 'actions/setup-node@v4', with: { 'node-version': '24' } };

const build = {
  name: 'build',
  on: { pull_request: {}, push: { branches: ['main'] }, workflow_call: {} },
  permissions: { contents: 'read' },
  jobs: {
    build: {
      'runs-on': RUNNER,
      'timeout-minutes': 60,
      steps: [
        { uses: 'actions/checkout@v4', with: { 'persist-credentials': false } },
        { ...NODE, with: { 'node-version': '20' } },
        { uses: 'actions/setup-python@v5', with: { 'python-version': '3.11' } },
        { uses: 'actions/setup-go@v5', with: { 'go-version': '1.26', cache: false } },
        { uses: 'mamba-org/setup-micromamba@v2' },
        {
          uses: 'actions/cache@v4',
          with: { path: '~/.cache/cdk8s-mesh', key: "cluster-${{ hashFiles('test/cluster/tools/**') }}" },
        },
        {
          name: 'Allow the test cluster its namespaces',
          run: 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0',
        },
        { name: 'Test', run: '.ci/run' },
        {
          name: 'Take the version from the tag',
          if: "github.ref_type == 'tag'",
          run: 'npm version --no-git-tag-version "$GITHUB_REF_NAME"',
        },
        { name: 'Build the packages', run: 'rm -rf dist && npm run dist' },
        { uses: 'actions/upload-artifact@v4', with: { name: 'dist', path: 'dist', 'if-no-files-found': 'error' } },
      ],
    },
  },
};

/** A job that the registry trusts by its environment. It runs none of the repository's code. */
const publish = (environment: string, ...steps: object[]) => ({
  needs: 'build',
  'runs-on': RUNNER,
  environment,
  permissions: { 'id-token': 'write' },
  steps: [{ uses: 'actions/download-artifact@v4', with: { name: 'dist', path: 'dist' } }, ...steps],
});

const release = {
  name: 'release',
  on: { push: { tags: ['v[0-9]+.[0-9]+.[0-9]+'] } },
  permissions: { contents: 'read' },
  jobs: {
    build: { uses: './.github/workflows/build.yml' },
    npm: publish('npm', NODE, { run: 'npm publish ./dist/js/*.tgz' }),
    pypi: publish('pypi', { uses: 'pypa/gh-action-pypi-publish@release/v1', with: { 'packages-dir': 'dist/python' } }),
  },
};

/** projen's own workflows commit to pull requests and release every push. */
export function addWorkflows(project: Project): void {
  for (const obj of [build, release]) new YamlFile(project, `.github/workflows/${obj.name}.yml`, { obj });
}

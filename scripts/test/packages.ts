import { attempt } from '../../test/cluster/host/run';
import { clusterTests } from './cluster';
import { jest } from './jest';
import { withScratch } from './scratch';
import { type Tally, task } from './tally';

interface PackageRun {
  /** The task that builds the packages: `package` is enough just after a compile. */
  readonly build: 'dist' | 'package';
  readonly flags?: readonly string[];
  /** Adds the git URL, the recent cdk8s-plus and a release on the cluster. */
  readonly matrix?: boolean;
}

/** Builds the packages, and installs them in fresh apps outside the checkout. */
export async function packageTests(tally: Tally, { build, flags = [], matrix = false }: PackageRun): Promise<void> {
  const python = await attempt('python3', ['-c', 'import ensurepip, venv']).catch(() => undefined);
  if (python?.code !== 0) {
    return tally.skipOutsideCi('the tests of the packages, because they need "python3" with venv and pip');
  }
  if (!(await tally.prepare('the packages', task(build)))) return;
  await withScratch(async (folder) => {
    // A cluster reaches no registry, so its test takes an app that the others have installed.
    Object.assign(process.env, { CDK8S_MESH_APPS: folder, CDK8S_MESH_MATRIX: String(matrix) });
    await jest(tally, { files: ['test/packages/packages.test.ts'], flags, cluster: false });
    if (matrix) await clusterTests(tally, ['test/e2e/packages/installed.test.ts']);
  });
}

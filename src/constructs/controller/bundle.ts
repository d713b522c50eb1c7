// The controller's compressed code, which a ConfigMap carries into its pod.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const BUNDLE_FOLDER = '/opt/cdk8s-mesh';
export const BUNDLE_FILE = 'controller.js.br';

/**
 * Unpacks the bundle in memory and runs it, so that the pod needs no writable disk. The optimizing compiler is off,
 * since it takes 9 MiB and as much CPU as it saves. `NODE_OPTIONS` refuses that flag, so the Dockerfile has it too.
 */
export const BUNDLE_COMMAND = [
  'node',
  '--no-opt',
  '-e',
  `vm.runInThisContext(zlib.brotliDecompressSync(fs.readFileSync('${BUNDLE_FOLDER}/${BUNDLE_FILE}')).toString(), ` +
    `'controller.js')`,
];

/** The compressed controller, in base64. */
export function readBundle(): string {
  let root = __dirname;
  while (!existsSync(join(root, 'package.json')) && root !== dirname(root)) root = dirname(root);
  return readFileSync(join(root, 'assets', BUNDLE_FILE)).toString('base64');
}

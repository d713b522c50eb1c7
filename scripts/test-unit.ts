// `npm run test:unit` runs the tests that need nothing but Node.
import { jest, testFiles } from './test/jest';
import { Tally } from './test/tally';

// `npm test` checks the invariants over six times as many.
process.env.CDK8S_MESH_HISTORIES ??= '500';

const tally = new Tally();
void jest(tally, { files: testFiles([]).unit, flags: [], cluster: false }).then(
  () => (process.exitCode = tally.report() ? 0 : 1),
);

// `npm run test:packages` tries every way to install the library. `npm test` has time only for the tarball and the
// wheel.
import { packageTests } from './test/packages';
import { Tally } from './test/tally';

const tally = new Tally();

void packageTests(tally, { build: 'dist', matrix: true }).then(() => {
  process.exitCode = tally.report() ? 0 : 1;
});

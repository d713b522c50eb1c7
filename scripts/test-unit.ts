// `npm run test:unit` runs the quick tests, which need nothing but Node.
import { jest, testFiles } from './test/jest';
import { Tally } from './test/tally';

/** Its thousands of random histories take minutes, so it is left to `npm test`. */
const INVARIANTS = 'test/release/invariants.test.ts';

const tally = new Tally();
const files = testFiles([]).unit.filter((file) => file !== INVARIANTS);
void jest(tally, { files, flags: [], cluster: false }).then(() => (process.exitCode = tally.report() ? 0 : 1));

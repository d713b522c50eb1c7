// `npm run test:unit` runs the quick tests, which need nothing but Node.
import { jest, testFiles } from './test/jest';
import { Tally } from './test/tally';

/** These search thousands of generated cases, and are left to `npm test`. */
const PROPERTY_TESTS = [
  'test/conformance/differential.test.ts',
  'test/constructs/treatment.test.ts',
  'test/release/invariants.test.ts',
  'test/release/planted-bugs.test.ts',
  'test/rules/junk.test.ts',
];

const tally = new Tally();
const files = testFiles([]).unit.filter((file) => !PROPERTY_TESTS.includes(file));
void jest(tally, { files, flags: [], cluster: false }).then(() => (process.exitCode = tally.report() ? 0 : 1));

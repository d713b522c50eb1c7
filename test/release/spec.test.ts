// The validator's half of the tables. test/e2e/schema.test.ts holds the API server to the same ones.
import { withRestarts } from '../../src/analysis/checks';
import { BAD_SPECS, BEYOND_THE_CRD, GOOD_SPECS, problemsWith } from './specs';

test.each(BAD_SPECS.map(([change, , problem]) => [problem, change] as const))(
  'a bad spec has one problem, which says: %s (%#)',
  (problem, change) => {
    const problems = problemsWith(change);
    expect(problems).toEqual([expect.stringContaining(problem)]);
    expect(problems.join()).not.toContain('hunter2');
  },
);

test.each(BEYOND_THE_CRD)('a URL that cannot be parsed is a problem (%#)', (change) => {
  expect(problemsWith(change)).toEqual([expect.stringContaining('must start with http://')]);
});

test.each(GOOD_SPECS)('a good spec has no problem (%#)', (change) => {
  expect(problemsWith(change)).toEqual([]);
});

test('the check on restarts takes another name where a check of another kind has its own', () => {
  const checks = withRestarts([{ name: 'container-restarts', query: { promql: 'up', max: '0' } }]);
  expect(checks[1]).toEqual({ name: 'container-restarts-2', restarts: {} });
});

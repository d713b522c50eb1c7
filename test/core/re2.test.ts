import { RE2JS } from 're2js';
import { regexProblem } from '../../src/core/re2';
import { seeded } from '../support/random';

const PIECES = [
  'a',
  '/',
  '.',
  '-',
  ':',
  '=',
  '_',
  '*',
  '+',
  '?',
  '^',
  '$',
  '[',
  ']',
  '\\',
  '\\d',
  '\\.',
  'a-z',
  '0-9',
  '[^/]',
  '[a-z-]',
];

function compiles(regex: string): boolean {
  try {
    return Boolean(RE2JS.compile(regex));
  } catch {
    return false;
  }
}

test('a regex that is simple enough to pass unseen is one that RE2 takes', () => {
  const random = seeded(1);
  const regexes = Array.from({ length: 20_000 }, () =>
    Array.from({ length: random.integer(1, 7) }, () => random.pick(PIECES)).join(''),
  );
  const valid = regexes.filter((regex) => regexProblem(regex) === undefined);
  expect(valid).toEqual(regexes.filter(compiles));
  expect(valid.length).toBeGreaterThan(2000);
  expect(valid.length).toBeLessThan(18_000);
});

test('a long regex that is almost simple is judged without backtracking', () => {
  expect(regexProblem(`${'[a-z_]a'.repeat(140)}(`)).toBe('missing closing )');
});

import { matchesWhole, regexProblem } from '../../src/core/re2';
import { commonText, coversText } from '../../src/core/text-match';
import { seeded } from '../support/random';

const matchOf = (written: string): any => ({ kind: written.split(' ')[0], value: written.split(' ')[1] ?? '' });
const common = (a: string, b: string) => commonText({ kind: 'regex', value: a }, { kind: 'regex', value: b });

test.each([
  ['prefix /a', 'exact /ab', true],
  ['prefix /a', 'regex /ab+c', true],
  ['prefix /ab', 'regex /ab?', false],
  ['segments /a', 'exact /ab', false],
  ['segments /a', 'segments /a', true],
  ['segments /a', 'regex /a/.*', true],
  ['segments /a', 'regex /a.*', false],
  ['regex /a+', 'exact /aa', true],
  ['present', 'regex a|b', true],
  ['exact a', 'present', false],
])('that %s covers %s is %s', (wide, narrow, expected) => {
  expect(coversText(matchOf(wide), matchOf(narrow))).toBe(expected);
});

test.each([
  ['/api/.*', '.*\\.json', '/api/.json'],
  ['/v[0-9]+', '/v[a-z]+', undefined],
  ['(?i)/LOGIN', '/[k-m]ogin', '/login'],
  ['/(?i:A)B', '/.b', undefined],
  ['/(a|b)+c', '/b{3}.', '/bbbc'],
  ['\\Q(a|\\E+', '.{4}', '(a||'],
  ['(?P<n>a)(?P<n>[[:digit:]])', '\\x61\\pN', 'a0'],
  ['caf.', '.*é', 'café'],
])('the regexes %s and %s have in common: %s', (a, b, text) => {
  expect(common(a, b)).toBe(text);
});

test('two regexes have a text in common exactly when RE2 finds one', () => {
  const random = seeded(1);
  const pieces = [...'aabb/.*+?|()', '(?:', '(?i)', '[ab]', '[^a]', '\\w', '{2}', '{1,2}', '{2,}', '*?', '(a|b)'];
  const regexes = Array.from({ length: 1500 }, () =>
    Array.from({ length: random.integer(1, 6) }, () => random.pick(pieces)).join(''),
  ).filter((regex) => !regexProblem(regex));
  const upTo = (length: number): string[] =>
    length === 0 ? [''] : ['', ...upTo(length - 1).flatMap((text) => [...'abA/'].map((last) => text + last))];
  const texts = upTo(4);

  const found = regexes.slice(1).map((b, i) => ({ a: regexes[i], b, text: common(regexes[i], b) }));
  const wrong = found.filter(({ a, b, text }) => {
    const inBoth = (candidate: string) => matchesWhole(a, candidate) && matchesWhole(b, candidate);
    return text === undefined ? texts.some(inBoth) : !inBoth(text);
  });
  expect(wrong).toEqual([]);
  expect(found.filter(({ text }) => text === undefined).length).toBeGreaterThan(100);
  expect(found.filter(({ text }) => text !== undefined).length).toBeGreaterThan(50);
});

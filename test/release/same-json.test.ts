import { sameJson } from '../../src/release/same-json';

test.each([
  ['the order of keys', { a: 1, b: [{ c: 2, d: 3 }] }, { b: [{ d: 3, c: 2 }], a: 1 }],
  ['a field that is undefined', { a: undefined }, {}],
  ['a null, which the API server drops', { a: null }, {}],
  ['a number that JSON writes as null', { a: NaN, b: Infinity }, {}],
])('%s is no difference', (_, a, b) => {
  expect([sameJson(a, b), sameJson(b, a)]).toEqual([true, true]);
});

test.each([
  ['a value deep down', { a: [{ b: 1 }] }, { a: [{ b: 2 }] }],
  ['a further field, however falsy', {}, { a: 0 }],
  ['an empty object for none', {}, { a: {} }],
  ['the order of a list', [1, 2], [2, 1]],
  ['the length of a list', [1], [1, 1]],
  ['a list for an object', [], {}],
  ['a text for a number', '1', 1],
  ['a key that every object inherits', JSON.parse('{"__proto__": {}}'), {}],
])('%s is a difference', (_, a, b) => {
  expect([sameJson(a, b), sameJson(b, a)]).toEqual([false, false]);
});

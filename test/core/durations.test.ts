import { formatDuration, formatDurationInParts, parseDuration } from '../../src/core/durations';

test.each([
  ['1m30s', 90_000],
  ['1.1s', 1100],
  ['.5h', 1_800_000],
  ['1500µs', 1.5],
  ['0s', 0],
])('%s is %d ms', (text, millis) => expect(parseDuration(text)).toBe(millis));

test.each(['', '10', '-1s', '1d', '1s ', 'x1s', '1.2.3s'])('%j is no duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test.each([
  [0, '0s', '0s'],
  [1500, '1500ms', '1s500ms'],
  [3_690_000, '3690s', '1h1m30s'],
])('%d ms is written %s, or in parts %s', (millis, plain, inParts) => {
  expect([formatDuration(millis), formatDurationInParts(millis)]).toEqual([plain, inParts]);
});

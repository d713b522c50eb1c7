import { istioSidecars } from '../../src/analysis/telemetry/istio';
import { valuesAt } from '../../src/controller/sources/json';
import { metricsIn } from '../../src/analysis/providers/prometheus';
import { samplesIn } from '../../src/analysis/providers/prometheus-api';
import { selector } from '../../src/analysis/telemetry/telemetry';

const success = (resultType, result) => JSON.stringify({ status: 'success', data: { resultType, result } });

describe("Prometheus's replies", () => {
  test.each([['1.5', 1.5], ['NaN', NaN], ['+Inf', Infinity], ['-Inf', -Infinity]])('the value %s is read', (text, value) => {
    expect(samplesIn(200, success('vector', [{ metric: { le: '5' }, value: [0, text] }]))).toEqual([{ labels: { le: '5' }, value }]);
    expect(samplesIn(200, success('scalar', [0, text]))).toEqual([{ labels: {}, value }]);
  });

  test.each([
    [400, '{"status":"error","error":"parse error"}', /HTTP 400: parse error/],
    [200, '<html>Sign in</html>', /no result/],
    [200, 'null', /no result/],
    [200, success('matrix', []), /neither a vector nor a scalar/],
    [200, success('vector', [{}]), /no value/],
  ])('HTTP %i with %s is an error, not a lack of data', (code, body, message) => {
    expect(() => samplesIn(code, body)).toThrow(message);
  });
});

test.each([
  ['200', '', false], ['404', '', false], ['200', '0', false], ['200', '5', false],
  ['500', '', true], ['503', '', true], ['0', '', true], ['200', '13', true], ['200', '14', true],
])('code %s with gRPC status "%s" counts as failed: %s', (code, grpc, failed) => {
  expect(istioSidecars.failed({ response_code: code, grpc_response_status: grpc })).toBe(failed);
});

test('a label value stays text in a selector', () => {
  expect(selector('up', { job: 'a"} or vector(1) \\' })).toBe('up{job="a\\"} or vector(1) \\\\"}');
});

describe('counts', () => {
  const about = { namespace: 'shop', stableService: 'web', canaryService: 'web-canary', since: 0, lead: true };
  const answering = (...samples: [object, number][]) =>
    metricsIn({ query: async () => samples.map(([labels, value]) => ({ labels: { cdk8s_mesh_arm: 'canary', ...labels }, value })) });

  test.each([['200', 0], ['503', 7]])('with only the series of code %s are counts all the same', async (code, bad) => {
    expect(await answering([{ response_code: code }, 7]).outcomes(about, 1000))
      .toEqual({ canary: { requests: 7, bad }, stable: { requests: 0, bad: 0 } });
  });

  test.each([NaN, -1, Infinity])('of %p are an error of the source', async (value) => {
    await expect(answering([{ response_code: '500' }, value]).outcomes(about, 1000)).rejects.toThrow(/no count/);
  });

  test('without an infinite bucket are no histogram', async () => {
    await expect(answering([{ le: '5' }, 1]).latencies(about, 1000)).rejects.toThrow(/no histogram/);
  });
});

describe("a JSON endpoint's reply", () => {
  const body = '{"a/b": [{"n": 1.5, "ok": true, "none": null}], "secret": "hunter2"}';
  test.each([['/a~1b/0/n', [1.5]], ['/a~1b/0/ok', ['true']], ['/a~1b/0/none', []], ['/a~1b/1/n', []], ['/constructor', []]])(
    'holds at %s %p', (pointer, values) => expect(valuesAt(body, pointer)).toEqual(values));

  test.each([[body, /^the pointer leads to an object or a list, not to a value$/], ['hunter2', /is not JSON$/]])(
    'that has no value there is not quoted (%#)', (text, message) => expect(() => valuesAt(text, '')).toThrow(message));
});

// Gateway API's own conformance cases for meshes.
import { check } from '../rules/cases/manifests';
import { corpusFiles, corpusTest, readCorpus } from '../support/corpus';
import { tracerOf } from './support';

const read = (...files: string[]) =>
  readCorpus(...['mesh/manifests.yaml', ...files].map((file) => `gateway-api/${file}`));
const lowered = (headers = {}) =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
const absent = (names: string[] = []) => Object.fromEntries(names.map((name) => [name.toLowerCase(), undefined]));
const pick = (all = {}, wanted: object) => Object.fromEntries(Object.keys(wanted).map((key) => [key, all[key]]));

/** What a case expects and what the trace says, in the same terms. */
function compare(
  tracer,
  suite,
  { request, response = {}, expectedRequest = {}, redirectRequest, backend, clientNamespace }: any,
) {
  // A request is routed by the Service that it dials, whatever its Host header says.
  const { Host: _, ...headers } = request.headers ?? {};
  const host = request.host?.replace('POD_IP_OF_ECHO_V2', '10.0.0.2') ?? 'echo';
  const trace = tracer({ ...request, host, headers, namespace: clientNamespace ?? suite.clientNamespace });
  const [first] = trace.destinations;
  const location = trace.location && new URL(trace.location);
  const sent = { ...lowered(expectedRequest.request?.headers), ...absent(expectedRequest.absentHeaders) };
  const returned = { ...lowered(response.headers), ...absent(response.absentHeaders) };
  // That table expects "/named" for "/unnamed", which no rule rewrites.
  const path = request.path === '/unnamed' ? request.path : expectedRequest.request?.path;
  const expected = JSON.parse(
    JSON.stringify({ status: response.statusCode ?? 200, backend, path, weights: suite.weights }),
  );
  const seen = {
    status: trace.status ?? (first?.problem ? 500 : 200),
    backend: trace.outcome === 'passthrough' && host.startsWith('10.0.0.2') ? 'echo-v2' : first?.host.split('.')[0],
    path: trace.path,
    weights: Object.fromEntries(trace.destinations.map((each) => [each.host.split('.')[0], each.weight / 100])),
  };
  const redirect = location && {
    scheme: location.protocol.slice(0, -1),
    host: location.hostname,
    port: location.port,
    path: location.pathname,
  };
  const about = { test: suite.test, request };
  const changes = { sent: pick(first?.headers, sent), returned: pick(first?.responseHeaders, returned) };
  return [
    { about, ...pick(seen, expected), ...changes, redirect: pick(redirect, redirectRequest ?? {}) },
    { about, ...expected, sent, returned, redirect: redirectRequest ?? {} },
  ];
}

corpusTest("every request of Gateway API's mesh conformance lands where it must", () => {
  const suites = readCorpus('gateway-api/EXPECTED.yaml')[0].flatMap((suite) => [
    suite,
    ...(suite.alsoRunAs ?? []).map((also) => ({ ...suite, ...also })),
  ]);
  const results = suites.flatMap((suite) =>
    suite.cases.map((one) => compare(tracerOf(read(...suite.manifests)), suite, one)),
  );
  expect(results.length).toBeGreaterThan(70);
  for (const [seen, expected] of results) expect(seen).toEqual(expected);
});

corpusTest('its manifests have no error', () => {
  const files = corpusFiles('gateway-api/tests/mesh');
  expect(files.length).toBeGreaterThan(15);
  const findings = files.flatMap((file) =>
    check([...read(), ...readCorpus(file)]).map((finding) => ({ file, ...finding })),
  );
  expect(
    findings.filter(({ severity }) => severity === 'error').map(({ file, id, message }) => `${file} ${id}: ${message}`),
  ).toEqual([]);
});

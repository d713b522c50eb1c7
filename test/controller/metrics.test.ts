import { Metrics } from '../../src/controller/metrics/metrics';

const linesOf = (text: string, name: string) =>
  text
    .split('\n')
    .filter((line) => line.startsWith(`cdk8s_mesh_${name}`))
    .map((line) => line.replace(/.*?"c",?/, ''));
const leading = (statuses: object[]) => ({
  releases: () => statuses.map((status: any, i) => ({ namespace: 'shop', name: `r${i}`, status })),
  queueDepth: () => 0,
});

afterEach(() => void jest.useRealTimers());

test('releases at rest add no series, and a standby reports none', () => {
  const count = (releases: number) =>
    new Metrics('c').text(leading(Array(releases).fill({ phase: 'Promoted' }))).split('\n').length;
  expect(count(1000)).toBe(count(1));
  expect(new Metrics('c').text()).not.toContain('cdk8s_mesh_release');
});

test("a check's name stays text", () => {
  const text = new Metrics('c').text(
    leading([{ phase: 'Progressing', attempt: {}, checks: [{ name: 'a"} 1\n\\', verdict: 'Pass' }] }]),
  );
  expect(linesOf(text, 'release_check')).toEqual([
    String.raw`release_namespace="shop",release="r0",check="a\"} 1\n\\",verdict="Pass",advisory="false"} 1`,
  ]);
});

test('an advisory check is marked', () => {
  const checks = [{ name: 'lag', verdict: 'Fail', advisory: true }];
  const text = new Metrics('c').text(leading([{ phase: 'Progressing', attempt: {}, checks }]));
  expect(linesOf(text, 'release_check')).toEqual([expect.stringContaining('verdict="Fail",advisory="true"}')]);
});

test('requests are counted by resource, not by object or namespace', () => {
  const metrics = new Metrics('c');
  for (const name of ['a', 'b']) {
    metrics.called('PATCH', `/apis/cdk8s-mesh.dev/v1alpha1/namespaces/${name}/canaryreleases/${name}/status`, 200);
  }
  metrics.called('GET', '/api/v1/services', 0);
  for (const path of ['/apis', '/apis/apps/v1']) metrics.called('GET', path, 200);
  expect(linesOf(metrics.text(), 'api_requests_total')).toEqual([
    'method="PATCH",resource="canaryreleases",code="200"} 2',
    'method="GET",resource="services",code="0"} 1',
    'method="GET",resource="discovery",code="200"} 2',
  ]);
});

test("a resource is as stale as its quietest namespace's watch, until its CRD is gone", () => {
  jest.useFakeTimers();
  const metrics = new Metrics('c');
  const paths = ['a', 'b'].map((namespace) => `/apis/networking.istio.io/v1/namespaces/${namespace}/virtualservices`);
  for (const path of paths) {
    metrics.heard(path);
    jest.advanceTimersByTime(200_000);
  }
  expect(linesOf(metrics.text(), 'watch_silence')).toEqual(['resource="virtualservices"} 400']);
  for (const path of paths) metrics.called('GET', path, 404);
  expect(linesOf(metrics.text(), 'watch_silence')).toEqual([]);
});

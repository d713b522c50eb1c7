import { Metrics } from '../../src/controller/metrics';

const linesOf = (text: string, name: string) =>
  text
    .split('\n')
    .filter((line) => line.startsWith(`cdk8s_mesh_${name}`))
    .map((line) => line.replace(/^\w+\{/, '').replace(',controller="c"', ''));
const leading = (statuses: object[]) => ({
  releases: () => statuses.map((status: any, i) => ({ namespace: 'shop', name: `r${i}`, status })),
  queueDepth: 0,
});

afterEach(() => void jest.useRealTimers());

test('releases at rest add no series, and a standby reports none', async () => {
  const count = async (releases: number) =>
    (await new Metrics('c').text(leading(Array(releases).fill({ phase: 'Promoted' })))).split('\n').length;
  expect(await count(1000)).toBe(await count(1));
  expect(await new Metrics('c').text()).not.toContain('cdk8s_mesh_release');
});

test("a check's name stays text", async () => {
  const text = await new Metrics('c').text(
    leading([{ phase: 'Progressing', attempt: {}, checks: [{ name: 'a"} 1\n\\', verdict: 'Pass' }] }]),
  );
  expect(linesOf(text, 'release_check')).toEqual([
    String.raw`release_namespace="shop",release="r0",check="a\"} 1\n\\",verdict="Pass",advisory="false"} 1`,
  ]);
});

test('an advisory check is marked', async () => {
  const checks = [{ name: 'lag', verdict: 'Fail', advisory: true }];
  const text = await new Metrics('c').text(leading([{ phase: 'Progressing', attempt: {}, checks }]));
  expect(linesOf(text, 'release_check')).toEqual([expect.stringContaining('verdict="Fail",advisory="true"}')]);
});

test('requests are counted by resource, not by object or namespace', async () => {
  const metrics = new Metrics('c');
  for (const name of ['a', 'b']) {
    metrics.recordRequest(
      'PATCH',
      `/apis/cdk8s-mesh.dev/v1alpha1/namespaces/${name}/canaryreleases/${name}/status`,
      200,
    );
  }
  metrics.recordRequest('GET', '/api/v1/services', 0);
  for (const path of ['/apis', '/apis/apps/v1']) metrics.recordRequest('GET', path, 200);
  expect(linesOf(await metrics.text(), 'api_requests_total')).toEqual([
    'method="PATCH",resource="canaryreleases",code="200"} 2',
    'method="GET",resource="services",code="0"} 1',
    'method="GET",resource="discovery",code="200"} 2',
  ]);
});

test("a resource is as stale as its quietest namespace's watch, until its CRD is gone", async () => {
  jest.useFakeTimers();
  const metrics = new Metrics('c');
  const paths = ['a', 'b'].map((namespace) => `/apis/networking.istio.io/v1/namespaces/${namespace}/virtualservices`);
  for (const path of paths) {
    metrics.recordWatchActivity(path);
    jest.advanceTimersByTime(200_000);
  }
  expect(linesOf(await metrics.text(), 'watch_silence')).toEqual(['resource="virtualservices"} 400']);
  for (const path of paths) metrics.recordRequest('GET', path, 404);
  expect(linesOf(await metrics.text(), 'watch_silence')).toEqual([]);
});

test('every series names its controller, and a release that has ended leaves none behind', async () => {
  const metrics = new Metrics('c');
  metrics.recordReconcile(1, 2);
  const during = await metrics.text(leading([{ phase: 'Progressing', attempt: {}, weight: 10 }]));
  const series = during.split('\n').filter((line) => /^\w/.test(line));
  expect(series.filter((line) => !line.includes('controller="c"'))).toEqual([]);
  expect(linesOf(during, 'release_weight')).toEqual(['release_namespace="shop",release="r0"} 10']);
  expect(linesOf(during, 'outcomes_total')).toEqual(['result="Promoted"} 0', 'result="RolledBack"} 0']);
  expect(await metrics.text(leading([{ phase: 'Promoted' }]))).not.toContain('r0');
});

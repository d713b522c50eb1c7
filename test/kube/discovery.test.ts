import { routeKindNamed } from '../../src/routers/runtime';
import { Discovery } from '../../src/kube/discovery';

const GATEWAY_API = 'gateway.networking.k8s.io/v1';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Three absent kinds in each of 20 namespaces, after five minutes. */
async function waiting() {
  const server = { up: true, reads: 0, served: { [GATEWAY_API]: ['httproutes'] } as Record<string, string[]> };
  const call = async (path: string): Promise<any> => {
    server.reads++;
    if (!server.up) throw new Error('connection refused');
    return path === '/apis'
      ? { groups: Object.keys(server.served).map((groupVersion) => ({ versions: [{ groupVersion }] })) }
      : { resources: server.served[path.slice('/apis/'.length)].map((name) => ({ name })) };
  };
  const discovery = new Discovery({ call });
  const found: string[] = [];
  for (const kind of ['VirtualService', 'GRPCRoute', 'TrafficSplit'] as const) {
    for (let i = 0; i < 20; i++) void discovery.served(routeKindNamed(kind).versions).then(() => found.push(kind));
  }
  await jest.advanceTimersByTimeAsync(300_000);
  server.reads = 0;
  return { server, discovery, found };
}

test('absent kinds cost two reads a minute at most, however many wait', async () => {
  const { server, found } = await waiting();
  await jest.advanceTimersByTimeAsync(600_000);
  expect([server.reads, found]).toEqual([20, []]);
});

test('a kind is found in any of its versions, and after an outage', async () => {
  const { server, found } = await waiting();
  server.up = false;
  await jest.advanceTimersByTimeAsync(60_000);
  Object.assign(server, { up: true, served: { 'split.smi-spec.io/v1alpha2': ['trafficsplits'] } });
  await jest.advanceTimersByTimeAsync(60_000);
  expect(found).toEqual(Array(20).fill('TrafficSplit'));
});

test('any number of hints bring one look, within a second', async () => {
  const { server, discovery, found } = await waiting();
  server.served[GATEWAY_API].push('grpcroutes');
  for (let i = 0; i < 100; i++) discovery.checkSoon();
  await jest.advanceTimersByTimeAsync(1000);
  expect([server.reads, found.length]).toEqual([2, 20]);
});

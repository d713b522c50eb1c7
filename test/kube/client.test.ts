import { Client } from '../../src/kube/client';
import { Credentials } from '../../src/controller/outbound/credentials';
import { Outbound } from '../../src/controller/outbound/outbound';
import { waitFor } from '../cluster/host/wait';
import { Recorder } from '../support/recorder';

let server: Recorder;
beforeEach(async () => {
  server = await Recorder.start();
  for (const path of ['/read', '/write']) server.on(path, () => [200, '{}']);
});
afterEach(() => server.stop());

const access = () => ({ server: server.url, options: async () => ({}), invalidate: jest.fn() });

test("a delete's preconditions reach the server", async () => {
  const body = { preconditions: { resourceVersion: '7' }, note: 'é' };
  await new Client(access()).call('/write', { method: 'DELETE', body });
  expect(server.received.map(({ json }) => json)).toEqual([body]);
});

test('writes and hooks wait for the permit, and reads do not', async () => {
  const held: (() => void)[] = [];
  const permit = () => new Promise<void>((resolve) => held.push(resolve));
  const client = new Client(access(), { beforeWrite: permit });
  const calls = [
    ...['POST', 'PATCH', 'DELETE'].map((method) => client.call('/write', { method, body: {} })),
    new Outbound(new Credentials([], ''), [server.url], permit).post(
      { namespace: 'shop', url: `${server.url}/write` },
      {},
      { timeoutSeconds: 30 },
    ),
  ];
  await waitFor('each to ask', () => held.length === 4);
  await client.call('/read');
  expect(server.to('/write')).toEqual([]);

  for (const allow of held) allow();
  await Promise.all(calls);
  expect(server.to('/write')).toHaveLength(4);
});

test.each([
  ['PATCH', false],
  ['GET', true],
])('a %s that keeps failing is taken for an outage: %s', async (method, outage) => {
  const client = new Client(access());
  server.on('/hang', () => new Promise(() => {}));
  const seen = jest.spyOn(client.outage, 'record');
  await expect(client.call('/hang', { method, timeout: 50 })).rejects.toThrow('nothing was heard');
  expect(seen.mock.calls.length > 0).toBe(outage);
});

test('credentials that are refused are dropped', async () => {
  const refused = access();
  server.on('/read', () => [401, '{}']);
  await expect(new Client(refused).call('/read')).rejects.toMatchObject({ code: 401 });
  expect(refused.invalidate).toHaveBeenCalledTimes(1);
});

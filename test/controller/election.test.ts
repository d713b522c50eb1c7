import { EventEmitter, on } from 'node:events';
import { Election } from '../../src/controller/election';
import type { Lease, LeaseApi } from '../../src/kube/lease';
import { ApiError } from '../../src/kube/client';
import { isHeeded } from '../../src/release/api/freezes';
import { isStuck } from '../../src/controller/probes';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const pass = (seconds: number) => jest.advanceTimersByTimeAsync(seconds * 1000);

/** Stands in for the API server's one Lease. */
class Server {
  lease?: Lease;
  private version = 0;
  private readonly changes = new EventEmitter();

  annotate(annotations: Record<string, string>) {
    const { metadata, spec } = this.lease!;
    this.lease = { metadata: { ...metadata, annotations, resourceVersion: `${++this.version}` }, spec };
    this.changes.emit('lease', this.lease);
  }

  /** Starts a replica with a Lease of 15 s. */
  join(name: string) {
    const link = { cut: false, losesReplies: false, calls: 0 };
    const reach = () => {
      link.calls++;
      if (link.cut) throw new Error('unreachable');
    };
    const { changes } = this;
    const api: LeaseApi = {
      read: async () => (reach(), this.lease),
      write: async (read, spec, annotations = read?.metadata.annotations) => {
        reach();
        if (read?.metadata.resourceVersion !== this.lease?.metadata.resourceVersion) {
          throw new ApiError(409, 'Conflict', '');
        }
        const lease = (this.lease = {
          metadata: { name: 'lease', resourceVersion: `${++this.version}`, annotations },
          spec,
        });
        changes.emit('lease', lease);
        if (link.losesReplies) throw new Error('timed out');
        return lease;
      },
      async *follow(signal) {
        reach();
        for await (const [lease] of on(changes, 'lease', { signal })) if (!link.cut) yield lease;
      },
    };
    const election = new Election(api, name, 15, { info: () => {}, warn: () => {} });
    const act = () => void election.whenLeading().then(() => replica.effects++);
    const replica = {
      election,
      link,
      act,
      successor: undefined as string | undefined,
      effects: 0,
      freezes: [] as readonly object[],
    };
    election.onFreezes = (freezes) => (replica.freezes = freezes);
    void election.win().then(async () => (replica.successor = await election.hold()));
    return replica;
  }
}

async function pair() {
  const server = new Server();
  const a = server.join('a');
  await pass(1);
  const b = server.join('b');
  await pass(1);
  return { server, a, b };
}

test('a standby makes one read and one watch, however long the leader lasts', async () => {
  const { a, b } = await pair();
  await pass(600);
  expect([a.election.leading, b.election.leading, b.election.joined, b.link.calls]).toEqual([true, false, true, 2]);
});

test('a leader that is cut off stops before the standby starts, and what it held back is never done', async () => {
  const { a, b } = await pair();
  a.link.cut = true;
  const leaders: string[] = [];
  for (let tenths = 0; tenths < 160; tenths++) {
    await pass(0.1);
    leaders.push(`${a.election.leading ? 'a' : ''}${b.election.leading ? 'b' : ''}`);
  }
  expect([...new Set(leaders)]).toEqual(['a', '', 'b']);
  a.act();
  a.link.cut = false;
  await pass(60);
  expect([a.effects, a.successor]).toEqual([0, 'b']);
});

test('an effect that an outage held back is made once the Lease is renewed, and the outage does not count as being stuck', async () => {
  const a = new Server().join('a');
  await pass(1);
  a.link.cut = true;
  await pass(11);
  a.act();
  await pass(600);
  expect([a.effects, isStuck(600_000, a.election.leadingMillis)]).toEqual([0, false]);
  a.link.cut = false;
  await pass(2);
  expect([a.effects, isStuck(602_000, a.election.leadingMillis)]).toEqual([1, false]);
  await pass(200);
  expect([isStuck(802_000, a.election.leadingMillis), isStuck(1000, a.election.leadingMillis)]).toEqual([true, false]);
});

test('a leader does not go on after another has led and left', async () => {
  const { a, b } = await pair();
  a.link.cut = true;
  await pass(20);
  await b.election.resign(async () => {});
  a.link.cut = false;
  await pass(5);
  expect([a.election.leading, a.successor]).toEqual([false, 'another replica']);
});

test('resigning hands over as soon as the last writes have landed', async () => {
  const { a, b } = await pair();
  let land = () => {};
  void a.election.resign(() => new Promise<void>((resolve) => (land = resolve)));
  await pass(4);
  expect([a.election.leading, b.election.leading]).toEqual([false, false]);
  land();
  await pass(0);
  expect(b.election.leading).toBe(true);
});

test('a standby that resigns leaves the Lease alone', async () => {
  const { server, b } = await pair();
  await b.election.resign(async () => {});
  expect(server.lease?.spec?.holderIdentity).toBe('a');
});

test('a renewal whose reply is lost does not cost the Lease', async () => {
  const { a } = await pair();
  a.link.losesReplies = true;
  await pass(3);
  a.link.losesReplies = false;
  await pass(30);
  expect([a.election.leading, a.successor]).toEqual([true, undefined]);
});

test('a restarted container takes back the Lease of its own pod at once', async () => {
  const { server, a } = await pair();
  a.link.cut = true;
  const again = server.join('a');
  await pass(0);
  expect(again.election.leading).toBe(true);
});

test('neither a standby that was cut off nor a step of the wall clock deposes a leader', async () => {
  const { server, a } = await pair();
  const c = server.join('c');
  await pass(1);
  jest.setSystemTime(Date.now() + 3_600_000);
  c.link.cut = true;
  await pass(30);
  c.link.cut = false;
  await pass(30);
  expect([a.election.leading, c.election.leading]).toEqual([true, false]);
});

describe('a freeze on the Lease', () => {
  const FREEZE = { 'freeze.cdk8s-mesh.dev/shop': '{"reason":"incident"}' };
  const known = [{ namespace: 'shop', reason: 'incident' }];

  test('gets its receipt within a renewal and a retry, and costs no leadership', async () => {
    const { server, a } = await pair();
    server.annotate(FREEZE);
    expect(isHeeded(server.lease!.metadata.annotations)).toBe(false);
    await pass(4);
    expect([a.freezes, isHeeded(server.lease!.metadata.annotations)]).toEqual([known, true]);
    expect(a.election.leadingMillis).toBeGreaterThanOrEqual(6000);

    const { 'freeze.cdk8s-mesh.dev/shop': _thawed, ...receipt } = server.lease!.metadata.annotations!;
    server.annotate(receipt);
    await pass(4);
    expect([a.freezes, server.lease!.metadata.annotations]).toEqual([[], {}]);
  });

  test('outlasts a deletion of the Lease, and is known to the next leader', async () => {
    const { server, a } = await pair();
    server.annotate(FREEZE);
    await pass(4);
    server.lease = undefined;
    await pass(4);
    expect([a.freezes, server.lease!.metadata.annotations]).toMatchObject([known, FREEZE]);
    const c = server.join('c');
    await pass(1);
    expect(c.freezes).toEqual(known);
  });

  test.each([
    ['stop\nnow', 'stop now'],
    ['{"reason":', '{"reason":'],
    ['{"reason":7,"until":"soon"}', undefined],
    ['', undefined],
  ])('that was written by hand as %j freezes until a thaw', async (value, reason) => {
    const { server, a } = await pair();
    server.annotate({ 'cdk8s-mesh.dev/freeze': value });
    await pass(4);
    expect(a.freezes).toEqual([{ reason }]);
  });
});

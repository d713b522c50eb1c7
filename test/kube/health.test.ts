import { OutageDetector, WatchHealthMonitor } from '../../src/kube/health';

describe('watches that say nothing', () => {
  /** The seconds at which each of two watches is renewed. */
  function renewals(seconds: number, { busyFrom = Infinity, behindSince = undefined as number | undefined }) {
    let now = 0;
    const watches = [behindSince, undefined].map((since) => ({
      lastActivityAt: 0,
      behindSince: since,
      renewed: [] as number[],
      reconnect() {
        Object.assign(this, { lastActivityAt: now, behindSince: undefined }).renewed.push(now / 1000);
      },
    }));
    const monitor = new WatchHealthMonitor(watches, () => now >= busyFrom);
    for (now = 1000; now <= seconds * 1000; now += 1000) monitor.check(now);
    return watches.map(({ renewed }) => renewed);
  }

  test('cost nothing at rest', () => expect(renewals(600, {})).toEqual([[], []]));
  test('are renewed twice a minute during a release', () =>
    expect(renewals(170, { busyFrom: 100_000 })).toEqual([
      [130, 161],
      [130, 161],
    ]));
  test('are all renewed soon after one has missed a write', () =>
    expect(renewals(60, { behindSince: 10_000 })).toEqual([[16], [16]]));
});

describe('the mesh is given time to reconnect', () => {
  function after(...replies: [code: number, seconds: number][]) {
    const outage = new OutageDetector();
    for (const [code, seconds] of replies) outage.record(code, seconds * 1000);
    return outage.meshStaleUntil / 1000;
  }

  test('for twice as long as the API server was away', () =>
    expect(after([0, 100], [503, 105], [200, 110], [200, 120])).toBe(130));
  test('for at most a minute', () => expect(after([0, 100], [0, 900], [200, 901])).toBe(961));
  test('not after a broken connection or a refusal', () =>
    expect(after([0, 100], [200, 104], [500, 105], [500, 109])).toBe(0));
});

import { problemOf, restartsOf } from '../../src/controller/sources/pods';

const container = (state, ready = false) => ({ name: 'main', ready, state });

test.each([
  [
    { conditions: [{ type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' }] },
    'a pod cannot be scheduled: 0/3 nodes are available',
  ],
  [
    { containerStatuses: [container({ waiting: { reason: 'ImagePullBackOff', message: 'no such tag' } })] },
    'container main is in ImagePullBackOff: no such tag',
  ],
  [{ containerStatuses: [container({ terminated: { exitCode: 2 } })] }, 'container main has exited with code 2'],
  [{ containerStatuses: [container({ running: {} })] }, 'container main runs but is not ready'],
  [
    {
      initContainerStatuses: [{ ...container({ waiting: { reason: 'CrashLoopBackOff' } }), name: 'migrate' }],
      containerStatuses: [container({})],
    },
    'container migrate is in CrashLoopBackOff',
  ],
  [{ containerStatuses: [container({ running: {} }, true)] }, undefined],
])('the problem of a pod with the status %j is %s', (status, problem) => {
  expect(problemOf({ status } as never)).toBe(problem);
});

describe("a pod's restarts", () => {
  const at = (seconds: number) => new Date(seconds * 1000).toISOString();
  const restarted = (name: string, restartCount: number, reason: string | undefined, from: number, to: number) => ({
    name,
    restartCount,
    lastState: { terminated: { reason, exitCode: 137, startedAt: at(from), finishedAt: at(to) } },
  });
  const of = (status: object) => restartsOf({ metadata: { name: 'web-1', creationTimestamp: at(5) }, status } as never);

  test('are none before it has containers', () => {
    expect(of({})).toEqual({ name: 'web-1', ready: false, createdAt: 5000, restarts: 0 });
  });

  test("are those of all its containers, a native sidecar's too, with the latest crash", () => {
    expect(
      of({
        conditions: [{ type: 'Ready', status: 'True' }],
        initContainerStatuses: [restarted('proxy', 1, 'Error', 10, 20)],
        containerStatuses: [
          restarted('main', 2, 'OOMKilled', 30, 100),
          { name: 'calm', restartCount: 0, lastState: {} },
        ],
      }),
    ).toMatchObject({
      ready: true,
      restarts: 3,
      lastCrash: { container: 'main', reason: 'OOMKilled', exitCode: 137, at: 100_000, ranSeconds: 70 },
    });
  });

  test('without a reason are errors', () => {
    expect(of({ containerStatuses: [restarted('main', 1, undefined, 10, 20)] }).lastCrash?.reason).toBe('Error');
  });

  test.each(['Unknown', 'ContainerStatusUnknown'])("for the reason %s are the node's doing, and no crash", (reason) => {
    expect(of({ containerStatuses: [restarted('main', 1, reason, 10, 20)] })).toMatchObject({
      restarts: 1,
      lastCrash: undefined,
    });
  });

  test('for that reason are no crash when the kubelet gives no times either', () => {
    const terminated = { reason: 'ContainerStatusUnknown', exitCode: 137, startedAt: null, finishedAt: null };
    const lost = { name: 'main', restartCount: 1, lastState: { terminated } };
    expect(of({ containerStatuses: [lost] }).lastCrash).toBeUndefined();
  });
});

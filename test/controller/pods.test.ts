import { problemOf } from '../../src/controller/sources/pods';

const container = (state, ready = false) => ({ name: 'main', ready, state });

test.each([
  [{ conditions: [{ type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' }] }, 'a pod cannot be scheduled: 0/3 nodes are available'],
  [{ containerStatuses: [container({ waiting: { reason: 'ImagePullBackOff', message: 'no such tag' } })] }, 'container main is in ImagePullBackOff: no such tag'],
  [{ containerStatuses: [container({ terminated: { exitCode: 2 } })] }, 'container main has exited with code 2'],
  [{ containerStatuses: [container({ running: {} })] }, 'container main runs but is not ready'],
  [
    { initContainerStatuses: [{ ...container({ waiting: { reason: 'CrashLoopBackOff' } }), name: 'migrate' }], containerStatuses: [container({})] },
    'container migrate is in CrashLoopBackOff',
  ],
  [{ containerStatuses: [container({ running: {} }, true)] }, undefined],
])('the problem of a pod with the status %j is %s', (status, problem) => {
  expect(problemOf({ status } as never)).toBe(problem);
});

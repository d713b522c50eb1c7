import { releaseView } from '../../src/kube/views';
import { ApiError } from '../../src/kube/client';
import { Reconciler } from '../../src/controller/reconciler';
import { observe } from '../release/model/observe';
import { Run } from '../release/model/run';

test('a kept pod that cannot be deleted is logged, and puts its release into no backoff', async () => {
  const { spec, status, world } = new Run().pass(0);
  const release = releaseView({ metadata: { ...world.release, creationTimestamp: '' }, spec, status } as any);
  const pod = { namespace: 'shop', name: 'web-x', resourceVersion: '1' };
  const cluster = {
    releases: { get: () => release },
    observe: () => ({ ...observe(world), rejectedPods: [pod] }),
    rejectedPods: { delete: () => Promise.reject(new ApiError(403, 'Forbidden', 'a webhook denied it')) },
  };
  const [warn, failed] = [jest.fn(), jest.fn()];
  const inquiries = { answersFor: () => new Map(), pursue: () => Infinity };
  const log = { warn, debug: jest.fn(), error: jest.fn() };
  const overview = { hasTurn: () => undefined, failed, tell: jest.fn() };

  const next = await new Reconciler({ log } as any, cluster as any, inquiries as any, overview).reconcile('shop/web');
  expect(failed).not.toHaveBeenCalled();
  expect(warn.mock.calls).toEqual([
    [{ release: 'shop/web', error: 'a webhook denied it' }, 'Cannot delete a kept pod'],
  ]);
  expect(Number.isFinite(next)).toBe(true);
});

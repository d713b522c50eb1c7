import { fingerprint } from '../../src/core/fingerprint';
import { revisionOf as nameOf } from '../../src/release/template';
import { Run } from './model/run';
import { at, expectAtRest, released } from './model/scripts';
import { revisionOf, textOf, World } from './model/world';

test("a revision is named in the alphabet of Kubernetes' own hashes", () => {
  const names = Array.from({ length: 500 }, (_, i) => nameOf(`template ${i}`));
  expect(names.filter((name) => !/^[bcdfghjklmnpqrstvwxz2456789]{10}$/.test(name))).toEqual([]);
  expect(new Set(names).size).toBe(500);
});

describe('a revision with a hexadecimal name', () => {
  const hexOf = (image: string) => fingerprint(textOf(image).template);

  /** Renames a revision wherever the cluster stores it. */
  function renamed(run: Run, image: string): Run {
    const [from, to] = [revisionOf(image), hexOf(image)];
    expect(to).not.toBe(from);
    run.status = JSON.parse(JSON.stringify(run.status).replaceAll(from, to));
    for (const set of run.world.replicaSets) if (set.revision === from) set.revision = to;
    for (const service of run.world.services) if (service.fence === from) service.fence = to;
    run.changes.length = 0;
    return run;
  }

  test('keeps it when it is stable', () => {
    const run = renamed(released('v2'), 'v2').pass(60);
    expect([run.changes, run.status.revision]).toEqual([[], hexOf('v2')]);
  });

  test('keeps it in mid-release, and is promoted under it', () => {
    const run = renamed(at(30), 'v2').untilAtRest();
    expect([run.weights(), run.status.stable?.revision]).toEqual([[50, 100, 0], hexOf('v2')]);
    expectAtRest(run, 'v2');
  });

  test('is not tried again once it has been rejected', () => {
    const run = renamed(released('bad'), 'bad').pass(60);
    expect([run.changes, run.status.phase, run.status.revision]).toEqual([[], 'RolledBack', hexOf('bad')]);
  });

  test('is still within the rollback window', () => {
    const run = released('v3', renamed(released('v2', new Run(World.running(), { rollbackWindow: 1 })), 'v2'));
    run.changes.length = 0;
    expect(released('v2', run).weights()).toEqual([100, 0]);
    expectAtRest(run, 'v2');
  });
});

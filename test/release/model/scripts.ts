// What the tests of `decide()` do and expect again and again.
import { Run } from './run';
import { routeEdits } from './world';

export const released = (image = 'v2', run = new Run()) => run.deploy(image).untilAtRest();
export const at = (weight: number, image = 'v2', run = new Run()) => run.deploy(image).untilWeight(weight);
export const timeOf = (run: Run, test: (change: any) => boolean) => run.changes.find(test)!.at;
export const seconds = (run: Run, weight: number) =>
  timeOf(run, (change) => routeEdits(change).weight === weight) / 1000;
export const conditions = (run: Run) =>
  Object.fromEntries(run.status.conditions!.map(({ type, status }) => [type, status]));

export function expectAtRest(run: Run, image: string) {
  const { world } = run;
  expect(world.images()).toEqual([image]);
  expect(world.replicaSets.every((set) => set.owned)).toBe(true);
  expect([world.route, ...world.services].filter((object) => object.touched)).toEqual([]);
  expect(world.services.filter((service) => service.fence || service.fencedBy)).toEqual([]);
  expect([world.route.weight, world.release.hasFinalizer]).toEqual([0, false]);
}

// The rows that a model route has for the members of a group that call its service.
import type { Change } from '../../../src/release/change';
import { NO_REVISION } from '../../../src/release/lane-rows';
import type { Destination } from '../../../src/release/observed';

/** The canary Service's weight for the caller's pods of the stamped revision, and for its other pods. */
export interface Rows {
  readonly stamp: string;
  readonly canary: number;
  readonly stable: number;
}

/** By the name of the caller. */
export type Lanes = Readonly<Record<string, Rows>>;

export const lanesAtRest = (callers: readonly string[]): Lanes =>
  Object.fromEntries(callers.map((caller) => [caller, { stamp: NO_REVISION, canary: 0, stable: 0 }]));

export function editLanes(lanes: Lanes, change: Change): Lanes {
  if (change.op !== 'weigh') return lanes;
  return change.edits.reduce((edited, { path, value }) => {
    const [, caller, field] = /^\/lanes\/([^/]+)\/(\w+)(\/web-canary\/weight)?$/.exec(path) ?? [];
    return caller ? { ...edited, [caller]: { ...edited[caller], [field]: value } } : edited;
  }, lanes);
}

export function splitsOf(lanes: Lanes): Destination[][] {
  return Object.entries(lanes).flatMap(([name, rows]) =>
    (['canary', 'stable'] as const).map((side) => {
      const stamps = side === 'canary' ? [{ path: `/lanes/${name}/stamp`, text: rows.stamp }] : undefined;
      const destination = (service: string, weight: number) => ({
        service: `shop/${service}`,
        variant: '80/',
        weight,
        path: `/lanes/${name}/${side}/${service}`,
        lane: { caller: `shop/${name}`, side, stamps },
      });
      return [destination('web', 100 - rows[side]), destination('web-canary', rows[side])];
    }),
  );
}

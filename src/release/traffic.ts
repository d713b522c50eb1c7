import type { Change } from './change';
import { holdsBack } from './revert-loop';
import type { BorrowedView } from './observed';
import { type Pair, reweigh, type Share } from './pairs';
import type { ReleaseContext } from './context';
import { disownServices, type Fences, fenceServices, isLeftOver } from './services/fences';
import { reachesWorkload } from './services/neighbours';
import { fingerprint } from '../core/fingerprint';

/** Where requests should go. */
export type TrafficGoal = Share & Fences;

export interface Steering {
  readonly changes: readonly Change[];
  /** Whether every Service selects what it should. */
  readonly fenced: boolean;
  /** Whether the weights are right as well. */
  readonly done: boolean;
  /** When someone else wrote to an object that is not as it should be, while the clock ran. */
  readonly disturbedAt?: number;
}

/** The changes that bring Services and routes to a goal. */
export function steer(context: ReleaseContext, goal: TrafficGoal): Steering {
  const fences = fenceServices(context, goal);
  const { attempt } = context.state;
  const stamp = (pairs: readonly Pair[]) =>
    attempt && pairs.some(({ canary }) => canary.cookies) ? fingerprint(attempt.id) : undefined;
  const weights = context.routes
    .map(({ route, pairs }) => ({ op: 'weigh' as const, route, edits: reweigh(route, pairs, goal, stamp(pairs)) }))
    .filter(({ edits }) => edits.length > 0);
  const fenced = fences.length === 0 && !(goal.stableFence !== undefined && unsorted(context));
  // Taking traffic from the canary waits for nothing. Giving it more waits for the fences.
  const lowering = weights.filter(({ edits }) => !edits.some(({ raises }) => raises));
  const wrong: BorrowedView[] = [...fences.map(({ service }) => service), ...weights.map(({ route }) => route)];
  // An edit from before the clock started cannot be what stops it. The API server cuts the times of edits to whole
  // seconds.
  const startedAt = attempt ? Math.floor(Date.parse(attempt.clock.since) / 1000) * 1000 : 0;
  const edits = wrong.flatMap(({ lastEdit }) => lastEdit?.at ?? []).filter((at) => at >= startedAt);
  return {
    changes: [...fences, ...(fenced && !holdsBack(context) ? weights : lowering)],
    fenced,
    done: fenced && wrong.length === 0,
    disturbedAt: edits.length > 0 ? Math.min(...edits) : undefined,
  };
}

/** The changes that remove the controller's name from the Services and routes that it has edited. */
export function disown(context: ReleaseContext): Change[] {
  const routes = context.routes.filter(({ route }) => route.ownership);
  return [
    ...disownServices(context),
    ...routes.map(({ route }): Change => ({ op: 'disown', kind: route.kind, object: route })),
  ];
}

/** Whether a weight or a fence is up although no attempt is under way. */
export function hasLeftovers(context: ReleaseContext): boolean {
  return steer(context, { weight: 0 }).changes.some((change) => !('service' in change) || isLeftOver(change));
}

/** Whether it is yet to be found out if the stable Service can be fenced. */
function unsorted(context: ReleaseContext): boolean {
  const {
    stableService: service,
    state: { attempt },
  } = context;
  if (!service || !attempt || !reachesWorkload(context, service)) return false;
  return !attempt.fencedServices.includes(service.name) && !attempt.sharedServices.includes(service.name);
}

// Brings the Services' fences and the routes' weights to a goal, in an order that loses no request.
import { fingerprint } from '../core/fingerprint';
import type { Clock } from './api/status';
import type { Change, RouteChange, ServiceChange } from './change';
import type { ReleaseContext } from './context';
import { routeHasSettled } from './easing';
import { lanesToHold } from './group/lanes';
import type { BorrowedView, RouteView } from './observed';
import { type Pair, reweigh, type Share } from './pairs';
import { isBackingOff } from './revert-loop';
import { disownServices, type Fences, fenceServices, isLeftOver } from './services/fences';
import { reachesWorkload } from './services/neighbours';

/** Where requests should go. */
export type TrafficGoal = Share & Fences;

export interface Steering {
  readonly changes: readonly (ServiceChange | RouteChange)[];
  /** Whether every Service selects what it should. */
  readonly fenced: boolean;
  /** Whether an eased route is still on its way, although there may be nothing to write yet. */
  readonly easing: boolean;
  /** Whether the weights are right as well. */
  readonly done: boolean;
  /** When someone else wrote to an object that is not as it should be, while the clock ran. */
  readonly disturbedAt?: number;
}

/** The changes that bring Services and routes to a goal. */
export function steer(context: ReleaseContext, goal: TrafficGoal): Steering {
  const fences = fenceServices(context, goal);
  const { attempt } = context.state;
  const share = { ...goal, lanes: lanesToHold(context) };
  const stamp = (pairs: readonly Pair[]) =>
    attempt && pairs.some(({ canary }) => canary.cookies) ? fingerprint(attempt.id) : undefined;
  const editsOf = (route: RouteView, pairs: readonly Pair[], hasSettled: () => boolean) =>
    reweigh(route, pairs, share, stamp(pairs), route.eased ? hasSettled : undefined);
  const weights = context.routes
    .map(({ route, pairs }) => ({
      op: 'weigh' as const,
      route,
      edits: editsOf(route, pairs, () => routeHasSettled(context, route)),
    }))
    .filter(({ edits }) => edits.length > 0);
  const easing = context.routes.some(({ route, pairs }) => route.eased && editsOf(route, pairs, () => true).length > 0);
  const fenced = fences.length === 0 && !(goal.stableFence !== undefined && awaitsSurvey(context));
  // Taking traffic from the canary waits for nothing. Giving it more waits for the fences.
  const lowering = weights.filter(({ edits }) => !edits.some(({ raises }) => raises));
  const wrong: BorrowedView[] = [...fences.map(({ service }) => service), ...weights.map(({ route }) => route)];
  return {
    changes: [...fences, ...(fenced && !isBackingOff(context) ? weights : lowering)],
    fenced,
    easing,
    done: fenced && wrong.length === 0 && !easing,
    disturbedAt: firstEditSince(wrong, attempt?.clock),
  };
}

/** An edit from before the clock started cannot be what stops it. */
function firstEditSince(objects: readonly BorrowedView[], clock?: Clock): number | undefined {
  // The API server cuts the times of edits to whole seconds.
  const startedAt = clock ? Math.floor(Date.parse(clock.since) / 1000) * 1000 : 0;
  const times = objects.flatMap(({ lastEdit }) => lastEdit?.at ?? []).filter((at) => at >= startedAt);
  return times.length > 0 ? Math.min(...times) : undefined;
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
  const { changes, easing } = steer(context, { weight: 0 });
  return easing || changes.some((change) => change.op === 'weigh' || isLeftOver(change));
}

/** What a release edits, for a message. */
export function borrowed({ routes }: ReleaseContext): string {
  return routes.length > 0 ? 'the Services and routes' : 'the Services';
}

export function whereRoutesAreSought({ observed: { watchedNamespaces } }: ReleaseContext): string {
  return watchedNamespaces.length === 0 ? 'any namespace' : `the watched namespaces (${watchedNamespaces.join(', ')})`;
}

/** Whether it is still unknown if the stable Service selects other pods too, and so if it can be fenced. */
function awaitsSurvey(context: ReleaseContext): boolean {
  const service = context.stableService;
  const { attempt } = context.state;
  if (!service || !attempt || !reachesWorkload(context, service)) return false;
  return !attempt.fencedServices.includes(service.name) && !attempt.sharedServices.includes(service.name);
}

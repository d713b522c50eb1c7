// Finds the pairs of a release in routes, and works out the edits that give the canary its share of each.
import type { ByRevision } from '../analysis/requests';
import type { RouteBackend } from '../analysis/telemetry/telemetry';
import { AT_REST, restamp } from './affinity';
import type { Target } from './api/spec';
import { eased } from './easing';
import { shareInLane, stampLane } from './lane-rows';
import type { Destination, Mirror, Role, RouteView } from './observed';

/**
 * A stable destination and the canary destination that follows it. Together they hold one backend's share of a rule.
 */
export interface Pair<D = Destination> {
  readonly stable: D;
  readonly canary: D;
  /** The plain stable destination before a pair that hands out cookies, so that none is handed out at rest. */
  readonly idle?: D;
}

/** What the canary gets of the traffic. */
export interface Share {
  readonly weight: number;
  readonly testers?: boolean;
  readonly mirror?: number;
  /** Whether users with an affinity cookie follow the weight too, since their revision's pods may be going. */
  readonly unpinned?: boolean;
  /**
   * The open lanes: by the `namespace/name` of a calling member, its canary's revision. That revision's requests all
   * go to the canary, and the member's other requests to the stable Service.
   */
  readonly lanes?: Readonly<Record<string, string>>;
}

export interface RouteEdit {
  /** JSON pointer to a weight, a percentage, a cookie, a lane's revision or a whole mirror. */
  readonly path: string;
  /** Unset to remove what is there. */
  readonly value?: number | string | object;
  /** Whether it sends the canary more. */
  readonly raises: boolean;
}

export function pairsIn(route: RouteView, namespace: string, target: Target): Pair[] {
  const stable = `${namespace}/${target.stableService}`;
  const canary = `${namespace}/${target.canaryService}`;
  return route.splits.flatMap((split) => pairsAmong(split, stable, canary));
}

/** Where a release's pairs stand in some routes, in an order that does not depend on theirs. */
export function backendsIn(
  routes: readonly RouteView[],
  namespace: string,
  target: Target,
): ByRevision<RouteBackend[]> {
  const keyOf = (route: RouteView) => `${route.kind}/${route.namespace}/${route.name}`;
  const sorted = [...routes].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const places = (pick: (pair: Pair) => Destination[]) =>
    sorted.flatMap((route) =>
      pairsIn(route, namespace, target)
        .flatMap(pick)
        .map(({ path }) => ({ kind: route.kind, namespace: route.namespace, name: route.name, path })),
    );
  return {
    canary: places(({ canary }) => [canary]),
    stable: places(({ idle, stable }) => (idle ? [idle, stable] : [stable])),
  };
}

/**
 * The pairs of two Services, each given as `namespace/name`, among the destinations of one rule. The controller, the
 * rules, the tracer and adoption all recognise a pair by this function.
 */
export function pairsAmong<D extends Pick<Destination, 'service' | 'variant' | 'role'>>(
  destinations: readonly D[],
  stableService: string,
  canaryService: string,
): Pair<D>[] {
  return destinations.flatMap((canary, i) => {
    if (canary.service !== canaryService) return [];
    const isStable = (other: D | undefined) => other?.service === stableService && other.variant === canary.variant;
    if (!isStable(destinations[i - 1])) return [];
    const hasIdle = canary.role === 'new-users' && isStable(destinations[i - 2]);
    return [{ stable: destinations[i - 1], canary, idle: hasIdle ? destinations[i - 2] : undefined }];
  });
}

/**
 * The edits that give the canary its share in a route that holds these pairs of it. `stamp` goes into affinity cookies.
 * With `hasSettled`, the weights are eased, so that more edits may follow.
 */
export function reweigh(
  { splits, mirrors = [], unmirroredBy }: RouteView,
  pairs: readonly Pair[],
  share: Share,
  stamp = AT_REST,
  hasSettled?: () => boolean,
): RouteEdit[] {
  const own = mirrors.filter(({ service }) => service === pairs[0]?.canary.service);
  // A rule and its lanes must match the same cookie, or a request with that cookie would pass by its lane.
  const isReached = share.weight > 0 || Object.keys(share.lanes ?? {}).length > 0;
  const isMirrored = ({ lane }: Mirror) => !unmirroredBy && !(lane && share.lanes?.[lane]);
  return [
    ...pairs.flatMap((pair) => [
      ...reweighPair(pair, shareInLane(pair.canary.lane, share), hasSettled),
      ...restampPair(pair, isReached ? stamp : AT_REST),
      ...stampLane(pair, splits, share),
    ]),
    ...own.flatMap((mirror) => setMirror(mirror, isMirrored(mirror) ? (share.mirror ?? 0) : 0)),
  ];
}

function setMirror({ path, percent, onDemand }: Mirror, value: number): RouteEdit[] {
  const edits = percent === value ? [] : [{ path, value, raises: value > percent }];
  if (!onDemand) return edits;
  if (value === 0) return onDemand.present ? [{ path: onDemand.path, raises: false }] : [];
  return onDemand.present ? edits : [{ path: onDemand.path, value: onDemand.value, raises: true }, ...edits];
}

function restampPair({ canary: { cookies = [] } }: Pair, stamp: string): RouteEdit[] {
  return cookies.flatMap(({ path, text }) =>
    restamp(text, stamp) === text ? [] : [{ path, value: restamp(text, stamp), raises: false }],
  );
}

/** A pair's sum never changes. */
function reweighPair(pair: Pair, share: Share, hasSettled?: () => boolean): RouteEdit[] {
  const { stable, canary, idle } = pair;
  const goal = divide(stable.weight + canary.weight + (idle?.weight ?? 0), share, canary.role, idle !== undefined);
  const to = hasSettled ? eased(pair, goal, hasSettled) : goal;
  const wanted = [
    [idle, to.idle],
    [stable, to.stable],
    [canary, to.canary],
  ] as const;
  return wanted.flatMap(([destination, value]) =>
    destination && destination.weight !== value
      ? [{ path: `${destination.path}/weight`, value, raises: destination === canary && value > canary.weight }]
      : [],
  );
}

/** The weights of a pair with this sum. */
export function divide(
  sum: number,
  share: Share,
  role: Role | undefined,
  hasIdle: boolean,
): Record<keyof Pair, number> {
  // Rounding down never gives the canary more than its pods can carry.
  const canary = Math.floor((sum * percentFor(role, share)) / 100);
  const idle = hasIdle && share.weight === 0 ? sum : 0;
  return { idle, stable: sum - canary - idle, canary };
}

function percentFor(role: Role | undefined, { weight, testers, unpinned }: Share): number {
  if (role === 'testers') return testers ? 100 : weight;
  if (unpinned) return weight;
  if (role === 'canary-users') return weight > 0 ? 100 : 0;
  if (role === 'stable-users') return weight === 100 ? 100 : 0;
  return weight;
}

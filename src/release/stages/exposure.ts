// Gives a canary its pods and its share of the traffic, for the stages Preparing, Stepping and Growing.
import { isWorker } from '../api/spec';
import type { Change } from '../change';
import { type AttemptContext, type ReleaseContext, type StageContext, withAttempt } from '../context';
import { awaitCallees, awaitCapacity, isCallee, withinLanes } from '../group/lanes';
import type { Share } from '../pairs';
import { isKeptOnStable, shareOfPods, splitsByPods } from '../pod-shares';
import { growCanary, keepStable } from '../pods';
import type { Wait } from '../result';
import { steer, type Steering, whereRoutesAreSought } from '../traffic';
import { withheld } from './analysis';
import { pauseReport } from './transitions';

export interface ExposedCanary extends Omit<Steering, 'changes'> {
  readonly changes: readonly Change[];
  readonly context: StageContext;
  /** What is missing, besides the changes to Services and routes. */
  readonly waitingFor?: Wait;
  /** Whether the canary has all that it should have. */
  readonly complete: boolean;
}

/** How many pods the canary is given, and how many of them must be available, if not all. */
export interface Size {
  readonly wanted: number;
  readonly needed?: number;
  /** Where the weight is a share of the pods: how many it may keep of those that it has, if not all. */
  readonly most?: number;
}

/** Runs the canary beside the fenced stable pods, with a share of the traffic. */
export function expose(before: StageContext, asked: Share, size: Size): ExposedCanary {
  if (before.attempt.purpose === 'Canary' && splitsByPods(before)) return exposeByPods(before, asked, size);
  const overloading = awaitCapacity(before);
  const share = overloading ? { weight: withinLanes(before, asked.weight) } : asked;
  const { wanted, needed = wanted } = size;
  const context = withAttempt(before, {}, { weight: share.weight });
  const { state, attempt, unsurveyed } = context;
  const judged = attempt.purpose === 'Canary';
  const steering = steer(context, {
    ...share,
    stableFence: judged ? state.stable?.revision : onlyServingRevision(context),
    canaryFence: judged ? canaryFence(context) : undefined,
  });
  const early = awaitCallees(context);
  const starting = steering.fenced && !unsurveyed && !early ? growCanary(context, wanted) : [];
  const changes: Change[] = [...steering.changes, ...keepStable(context, steering.fenced), ...starting];
  // A canary that carries nothing because of its own checks waits for those, under their deadline.
  const isUnseen = withheld(context) && attempt.lane?.stage === 'Serving' && attempt.lane.capacity === 0;
  const missing = early ?? whatIsMissing(context, share, needed) ?? (isUnseen ? undefined : overloading);
  const waitingFor = refusedChange(context) ?? missing;
  return { ...steering, context, changes, waitingFor, complete: steering.done && !waitingFor };
}

/** Runs the canary among the stable pods. Any weight lets it in, and it then has the share that its pods make. */
function exposeByPods(before: StageContext, share: Share, size: Size): ExposedCanary {
  const { state, target, canary, otherRevisions, unsurveyed } = before;
  const { wanted, needed = wanted, most = Infinity } = isWorker(target) ? workerSize(before, size) : size;
  const surplus = canary && canary.replicas > most;
  // The Services open only to the pods that the step calls for, and never to those of a third revision.
  const mayOpen = !isKeptOnStable(before) && otherRevisions.length === 0 && !(surplus && state.weight === 0);
  const isLetIn = isWorker(target) || (share.weight > 0 && mayOpen);
  const weight = isLetIn ? shareOfPods(before, canary?.available ?? 0) : 0;
  const context = withAttempt(before, {}, { weight });
  const routed = isWorker(target) ? { weight: 0 } : { ...share, weight: 0 };
  const stableFence = weight > 0 ? undefined : state.stable?.revision;
  const steering = steer(context, { ...routed, stableFence, canaryFence: canaryFence(context) });

  // More pods would be more traffic, which a paused canary must not get.
  const lanes = awaitCallees(before) ?? awaitCapacity(before);
  const mayGrow = steering.fenced && !unsurveyed && !pauseReport(context) && !lanes && wanted > 0;
  const changes: Change[] = [...steering.changes, ...keepStable(context, steering.fenced)];
  if (surplus) changes.push({ op: 'scale', replicaSet: canary, replicas: most });
  else if (mayGrow) changes.push(...growCanary(context, wanted));
  const waitingFor = refusedChange(context) ?? lanes ?? whatIsMissing(context, routed, needed);
  const complete = steering.done && !surplus && !waitingFor;
  // The pods' own series tell the revisions apart, whatever the Services select.
  return { ...steering, fenced: true, context, changes, waitingFor, complete };
}

/**
 * Only stopping a worker's pods keeps work from them. Those under suspicion stay as they are, since the verdict is a
 * matter of seconds and is read from them.
 */
function workerSize(context: StageContext, size: Size): Size {
  const cause = withheld(context);
  if (cause) return cause.reason === 'Suspected' ? { wanted: 0 } : { wanted: 0, most: 0 };
  // It keeps the pods whose calls the other members' canaries can carry.
  let most = context.canary?.replicas ?? 0;
  const carried = withinLanes(context, shareOfPods(context, most));
  if (carried >= context.state.weight) return size;
  while (shareOfPods(context, most) > carried) most--;
  return { ...size, most: Math.min(most, size.most ?? most) };
}

/**
 * Until a canary pod can serve, the canary Service keeps the stable pods. So no proxy ever holds a weight without
 * endpoints. A lane must never lead to stable pods, so there the weight waits for the proxies instead.
 */
function canaryFence(context: AttemptContext): string | undefined {
  const { state, attempt, canary, canaryService } = context;
  if (isCallee(context)) return attempt.revision;
  const serving = state.weight > 0 || (canary?.available ?? 0) > 0 || canaryService?.fence === attempt.revision;
  return serving ? attempt.revision : undefined;
}

/** The revision that serves while the stable one is restored. The Services are fenced to it, if it is the only one. */
function onlyServingRevision({ otherRevisions }: ReleaseContext): string | undefined {
  const serving = otherRevisions.filter(({ available }) => available > 0);
  return serving.length === 1 ? serving[0].revision : undefined;
}

export function refusedChange({ observed }: ReleaseContext): Wait | undefined {
  if (!observed.refusal) return undefined;
  return { reason: 'ChangeRefused', message: `The API server refused a change: ${observed.refusal}`, warning: true };
}

function whatIsMissing(context: AttemptContext, { weight, testers, mirror }: Share, pods: number): Wait | undefined {
  const { canary, attempt, routes, target, unsurveyed } = context;
  if (unsurveyed) return { reason: 'WaitingForPods', message: unsurveyed };
  if (canary?.failure && canary.available < pods) {
    return {
      reason: 'PodsRefused',
      message: `ReplicaSet ${canary.name} cannot create pods: ${canary.failure}`,
      warning: true,
    };
  }
  if ((canary?.available ?? 0) < pods) return waitingForPods(context, pods);
  if (attempt.purpose === 'Canary' && !canaryServiceKnown(context)) {
    return {
      reason: 'Preparing',
      message: `Waiting for the proxies to learn of the new Service ${target.canaryService}.`,
    };
  }
  if (routes.length === 0 && attempt.stage === 'Stepping' && (weight > 0 || testers || mirror)) {
    const watched = context.observed.watchedRouteKinds.join(', ') || 'Services';
    const message =
      `No route pairs ${target.stableService} with ${target.canaryService} in ${whereRoutesAreSought(context)}. ` +
      `The controller watches only ${watched}; for another mesh, add it to CanaryController's meshes.`;
    return { reason: 'NoRoute', message, warning: true };
  }
  return mirror ? missingMirror(context) : undefined;
}

/** A step that cannot copy a route's requests must not pass as if it had. */
function missingMirror({ routes }: ReleaseContext): Wait | undefined {
  const route = routes.find(({ route: { unmirroredBy } }) => unmirroredBy)?.route;
  if (!route) return undefined;
  const message =
    `${route.kind} ${route.namespace}/${route.name} gets no mirror, because ${route.unmirroredBy} serves it and is ` +
    'not known to support one. Leave the step out, or name the implementation in Mesh.gatewayApi().';
  return { reason: 'NoRoute', message, warning: true };
}

/** A proxy that learns of a Service and of its weight at once fails requests until it has the endpoints too. */
export function canaryServiceKnown({ canaryService, spec, effects }: ReleaseContext): boolean {
  return effects.due((canaryService?.createdAt ?? 0) + spec.settleSeconds * 1000);
}

export function waitingForPods({ attempt }: AttemptContext, pods: number): Wait {
  return {
    reason: 'WaitingForPods',
    message: `Waiting for ${pods} available ${pods === 1 ? 'pod' : 'pods'} of revision ${attempt.revision}.`,
  };
}

// How many pods the canary needs, and the changes to ReplicaSets that give each revision its pods.
import { REVISION_LABEL } from './api/names';
import type { StepSpec } from './api/spec';
import type { Change } from './change';
import {
  type AttemptContext,
  servesOtherThanStable,
  type ReleaseContext,
  type StageContext,
  withAttempt,
} from './context';
import type { DeploymentView, PodTemplate, ReplicaSetView } from './observed';
import { asRevision, parseTemplate } from './template';

/** How many pods a share of the traffic needs. A canary always has one. */
function podsFor(replicas: number, weight: number): number {
  return Math.max(1, Math.ceil((replicas * weight) / 100));
}

/** How many pods a step needs. Copies of requests are as much work as the requests. */
export function podsForStep(replicas: number, { weight, mirror = 0, scale = 0 }: StepSpec): number {
  return podsFor(replicas, Math.min(100, Math.max(weight + mirror, scale)));
}

/**
 * How many of its pods a canary needs to keep the traffic that it has. A quarter may be missing, as in a default
 * rolling update.
 */
export function minAvailable(pods: number): number {
  return pods - Math.floor(pods / 4);
}

/**
 * Keeps the replicas that the steps are sized from in step with the Deployment's. An autoscaler counts canary pods, so
 * the two would feed on each other if the canary followed a rise that its own pods could explain.
 */
export function followResize(context: StageContext): StageContext {
  const { attempt, canary } = context;
  const { replicas } = context.deployment;
  const follows = replicas < attempt.replicas || replicas > attempt.replicas + (canary?.replicas ?? 0);
  return follows ? withAttempt(context, { replicas }) : context;
}

/** The largest share of the traffic that the canary's available pods can carry. */
export function capacity({ canary, attempt }: AttemptContext): number {
  return Math.floor(((canary?.available ?? 0) * 100) / Math.max(1, attempt.replicas));
}

/**
 * The Deployment's other ReplicaSets with the attempt's template or its own. After a handover the Deployment would
 * prefer one of them to the canary, and one of them may hold the canary's name.
 */
export function conflictingReplicaSets({ owned, canary, attempt, deployment }: StageContext): ReplicaSetView[] {
  const templates = [deployment.fingerprint, asRevision(attempt.revision), canary?.fingerprint];
  return owned.filter(
    (set) => set !== canary && (set.revision === attempt.revision || templates.includes(set.fingerprint)),
  );
}

/** Gives the canary to the Deployment at this size, once nothing is in its way. */
export function handOver(context: StageContext, canary: ReplicaSetView, replicas: number): Change[] {
  const conflicting = conflictingReplicaSets(context);
  if (conflicting.length > 0) return conflicting.map(remove);
  return [{ op: 'handOver', replicaSet: canary, deployment: context.deployment, replicas }];
}

export function templateOf({ state, attempt, deployment }: StageContext): PodTemplate {
  return parseTemplate(attempt.purpose === 'Restore' && state.stable ? state.stable.template : deployment.template);
}

/** Starts the canary or grows it. It never shrinks, because any of its pods may be serving a request. */
export function growCanary(context: StageContext, replicas: number): Change[] {
  const { canary, attempt, deployment } = context;
  if (canary) return canary.replicas < replicas ? [{ op: 'scale', replicaSet: canary, replicas }] : [];
  const idle = conflictingReplicaSets(context).filter((set) => set.replicas === 0);
  if (idle.length > 0) return idle.map(remove);
  const { revision, id } = attempt;
  return [
    { op: 'create', deployment, revision, template: templateOf(context), replicas, attempt: id, handedOver: false },
  ];
}

/** Deletes idle ReplicaSets with a template that has not passed, since scaling up from zero would start them. */
export function deleteIdleUnpromoted({ owned, deployment, stable }: ReleaseContext): Change[] {
  return owned
    .filter((set) => set !== stable && set.replicas === 0 && set.fingerprint === deployment?.fingerprint)
    .map(remove);
}

/**
 * Brings the stable pods back if they are lost during a canary, and stops the pods of any third revision. `fenced` says
 * that each Service's selector is pinned to one revision, so that no request reaches those.
 */
export function keepStable(context: ReleaseContext, fenced: boolean): Change[] {
  const { deployment, state, stable, otherRevisions } = context;
  if (!deployment?.paused || !state.stable || state.attempt?.purpose !== 'Canary') return [];
  if (servesOtherThanStable(context)) return [];
  if (!stable) {
    const { revision } = state.stable;
    const template = parseTemplate(state.stable.template);
    return [{ op: 'create', deployment, revision, template, replicas: deployment.replicas, handedOver: true }];
  }
  // A paused Deployment with nothing running starts its newest ReplicaSet, so an idle stable one has to be made anew.
  if (stable.replicas === 0 && otherRevisions.length > 0) return [remove(stable)];
  return fenced ? otherRevisions.map(stop) : [];
}

/** Scaling to zero comes first, because a deleted ReplicaSet cannot say when its pods are gone. */
export function removal(set: ReplicaSetView): Change[] {
  if (set.empty) return [remove(set)];
  return set.replicas > 0 ? [stop(set)] : [];
}

export const stop = (replicaSet: ReplicaSetView): Change => ({ op: 'scale', replicaSet, replicas: 0 });
export const remove = (replicaSet: ReplicaSetView): Change => ({ op: 'delete', replicaSet });

/** The labels that select one revision's pods. */
export function podSelector(deployment: DeploymentView | undefined, revision: string): Record<string, string> {
  return { ...deployment?.selector.matchLabels, [REVISION_LABEL]: revision };
}

// Kubernetes' own controllers in the model: the Deployment's, the ReplicaSets', and the scheduler.
// `kubernetes.test.ts` holds them to what a real controller manager does.
import type { ReplicaSet, World } from './world';

export const sum = (sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number) =>
  sets.reduce((total, set) => total + count(set), 0);

/** One pass of the Deployment controller. Returns whether it resized a ReplicaSet, which brings another pass. */
export function syncDeployment(world: World): boolean {
  const { image, replicas, paused } = world.deployment;
  const owned = world.replicaSets.filter((set) => set.owned);
  const wanted = owned.find((set) => set.image === image);
  const active = owned.filter((set) => set.replicas > 0);
  const saturated = wanted?.replicas === replicas && world.available(wanted) >= replicas;
  const stopOthers = () => active.filter((set) => set !== wanted && resize(world, set, 0)).length > 0;

  // A rolling update is taken in one stride, since the controller only has to keep out of its way.
  if (!paused) {
    if (!wanted) return Boolean(world.add({ revision: `k8s-${image}`, image, replicas: 0, owned: true, ours: false }));
    return resize(world, wanted, replicas) || (saturated && stopOthers());
  }
  if (active.length <= 1) {
    const lone = active[0] ?? wanted ?? owned.at(-1);
    return lone !== undefined && lone.replicas !== replicas && resize(world, lone, replicas);
  }
  if (saturated && wanted.sizedFor?.replicas === replicas) return stopOthers();
  return world.deployment.maxSurge !== 'Recreate' && scaleProportionally(world, active);
}

/**
 * Brings the sum of several ReplicaSets to the replicas plus the surge. Each gets its part of a resize, going by the
 * sum that its annotation remembers, and the largest gets what is left. Of equals, the newest grows and the
 * oldest shrinks.
 */
function scaleProportionally(world: World, oldestFirst: ReplicaSet[]): boolean {
  const allowed = world.deployment.replicas > 0 ? world.maxReplicas : 0;
  const missing = allowed - sum(oldestFirst, (set) => set.replicas);
  const sets = (missing > 0 ? oldestFirst.toReversed() : oldestFirst).toSorted((a, b) => b.replicas - a.replicas);
  const running = sum(sets, (set) => set.pods.length + (set.pending ?? 0));
  let left = missing;
  const sizes = sets.map(({ replicas, sizedFor }) => {
    const before = sizedFor?.maxReplicas || running;
    if (left === 0 || before === 0) return replicas;
    const part = Math.round((replicas * allowed) / before) - replicas;
    const given = missing > 0 ? Math.min(part, left) : Math.max(part, left);
    left -= given;
    return replicas + given;
  });
  sizes[0] = Math.max(0, sizes[0] + left);
  return sets.filter((set, i) => resize(world, set, sizes[i])).length > 0;
}

/** Returns whether the size changed. The annotations are brought up to date either way. */
function resize(world: World, set: ReplicaSet, replicas: number): boolean {
  const sizedFor = { replicas: world.deployment.replicas, maxReplicas: world.maxReplicas };
  const resized = set.replicas !== replicas;
  const annotated = set.sizedFor?.replicas === sizedFor.replicas && set.sizedFor.maxReplicas === sizedFor.maxReplicas;
  if (resized || !annotated) Object.assign(world.bump(set), { replicas, sizedFor });
  return resized;
}

/** Removes the pods that a ReplicaSet has too many of: first those without a node, then the youngest. */
export function removePods(world: World, set: ReplicaSet): void {
  const { pods, pending = 0, replicas } = set;
  if (pods.length + pending <= replicas) return;
  world.bump(set).pending = Math.max(0, replicas - pods.length);
  world.terminate(set, pods.sort((a, b) => a - b).splice(replicas).length);
}

/** Creates the pods that a ReplicaSet lacks as far as the quota allows, and starts those that find a node. */
export function addPods(world: World, set: ReplicaSet): void {
  const { pods, pending = 0, refused = false, replicas } = set;
  if (pods.length === replicas && !refused) return;
  const { quota, nodes } = world.room;
  const lacking = replicas - pods.length - pending;
  const created = Math.min(lacking, Math.max(0, quota - world.livePods - world.terminating.length));
  const placed = sum(world.replicaSets, (each) => each.pods.length) + world.terminating.length;
  const started = Math.min(pending + created, Math.max(0, nodes - placed));
  if (created + started === 0 && refused === created < lacking) return;

  Object.assign(world.bump(set), { pending: pending + created - started, refused: created < lacking });
  for (let i = 0; i < started; i++) pods.push(world.now + world.startMillis(set.image));
  world.podStarts += started;
}

// Answers queries about pods by listing them. Watching all pods would cost more than everything else together.
import type { V1Pod, V1PodCondition } from '@kubernetes/client-node';
import type { Crash, PodRestarts } from '../../analysis/queries';
import { REVISION_LABEL } from '../../release/api/names';
import { selects } from '../../release/selectors';
import { replicaSetName } from '../../release/template';
import type { Cluster } from '../../kube/cluster';
import { countRunning, ONLY_METADATA, unfinished } from '../../kube/pods';
import type { Sources } from '../query-runner';
import { type KubeList, type KubeObject, pathOf, PODS } from '../../kube/resources';

const MAX_PROBLEM_LENGTH = 300;
const MAX_PODS = 100;
/** What a kubelet says of a container that it finds gone, as after a restart of the node. */
const LOST_WITH_NODE = ['Unknown', 'ContainerStatusUnknown'];

type PodSources = Pick<Sources, 'neighbours' | 'pods' | 'running' | 'unscheduled' | 'restarts'>;

export function podSources(cluster: Cluster): PodSources {
  const { client } = cluster.connection;
  return {
    async neighbours({ namespace, selector, deployment }) {
      const query = unfinished(selector);
      const { items } = await client.call<KubeList<KubeObject>>(pathOf(PODS, namespace), {
        query,
        headers: ONLY_METADATA,
      });
      const ours = ({ metadata: { labels, ownerReferences } }: KubeObject) =>
        ownerReferences?.some(({ name }) => name === replicaSetName(deployment, labels?.[REVISION_LABEL] ?? ''));
      const otherPods = !(items ?? []).every(ours);
      // A Deployment that has no pod now may have some in a moment.
      const otherDeployments = cluster.deployments
        .all()
        .some(
          (other) => other.namespace === namespace && other.name !== deployment && selects(selector, other.podLabels),
        );
      return { otherPods, shared: otherPods || otherDeployments };
    },

    async pods({ namespace, selector }) {
      const query = { ...unfinished(selector), limit: '5' };
      const { items } = await client.call<KubeList<V1Pod>>(pathOf(PODS, namespace), { query });
      return { problem: shortened(items?.map(problemOf).find(Boolean)) };
    },

    running: ({ namespace, selector }) => countRunning(client, namespace, selector),

    async unscheduled({ namespace, selector }) {
      const query = { ...unfinished(selector), fieldSelector: 'status.phase=Pending,spec.nodeName=' };
      const { items } = await client.call<KubeList<V1Pod>>(pathOf(PODS, namespace), { query });
      return { pods: items?.length ?? 0, why: shortened(items?.map(whyUnscheduled).find(Boolean)) };
    },

    async restarts({ namespace, selector }) {
      const query = { ...unfinished(selector), limit: `${MAX_PODS}` };
      const { items } = await client.call<KubeList<V1Pod>>(pathOf(PODS, namespace), { query });
      // A pod that is being removed may end in any way.
      return { pods: (items ?? []).filter(({ metadata }) => !metadata?.deletionTimestamp).map(restartsOf) };
    },
  };
}

function shortened(problem?: string): string | undefined {
  return problem?.slice(0, MAX_PROBLEM_LENGTH).replace(/\.$/, '');
}

/** Why a pod is not ready, if it is not. */
export function problemOf(pod: V1Pod): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const unscheduled = whyUnscheduled(pod);
  if (unscheduled) return unscheduled;

  const container = [...initContainerStatuses, ...containerStatuses].find(({ ready }) => !ready);
  if (!container) return unmet(pod, 'Ready')?.message;
  const { name, state: { waiting, terminated } = {} } = container;
  if (waiting) return `container ${name} is in ${waiting.reason}${waiting.message ? `: ${waiting.message}` : ''}`;
  return terminated
    ? `container ${name} has exited with code ${terminated.exitCode}`
    : `container ${name} runs but is not ready`;
}

function whyUnscheduled(pod: V1Pod): string | undefined {
  const condition = unmet(pod, 'PodScheduled');
  return condition && `a pod cannot be scheduled: ${condition.message ?? condition.reason}`;
}

function unmet({ status }: V1Pod, type: string): V1PodCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type && condition.status === 'False');
}

export function restartsOf({ metadata = {}, status = {} }: V1Pod): PodRestarts {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const crashes = containers.flatMap(({ name: container, lastState }): Crash[] => {
    if (!lastState?.terminated) return [];
    const { reason = 'Error', exitCode, startedAt, finishedAt } = lastState.terminated;
    const at = millisOf(finishedAt);
    return [{ container, reason, exitCode, at, ranSeconds: (at - millisOf(startedAt)) / 1000 }];
  });
  const last = crashes.sort((a, b) => b.at - a.at).at(0);
  return {
    name: metadata.name ?? '',
    ready: status.conditions?.some(({ type, status: holds }) => type === 'Ready' && holds === 'True') ?? false,
    createdAt: millisOf(metadata.creationTimestamp),
    restarts: containers.reduce((sum, { restartCount }) => sum + restartCount, 0),
    lastCrash: last && !LOST_WITH_NODE.includes(last.reason) ? last : undefined,
  };
}

const millisOf = (time?: Date | string): number => new Date(time ?? 0).getTime();

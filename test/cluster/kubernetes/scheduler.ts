import type { Workspace } from '../host/workspace';
import { tools } from '../tools/catalog';
import { type Api, pathOf } from './api';
import type { ControlPlane } from './control-plane';
import type { V1Pod } from './types';

/** So much that only a scenario's own constraints keep a pod off a node. */
const CAPACITY = { cpu: '1000', memory: '1000Gi', pods: '1000' };

/**
 * Starts the real kube-scheduler over some Node objects, each in a zone of its own. No kubelet stands behind them: the
 * one node agent runs whatever is bound to any of them.
 */
export async function startScheduler(
  workspace: Workspace,
  { api, kubeconfig }: ControlPlane,
  nodes: number,
): Promise<void> {
  await Promise.all(Array.from({ length: nodes }, (_, index) => addNode(api, `node-${index + 1}`)));

  // The scheduler opens no port here. It shows that it works by giving up on a pod that fits nowhere.
  const probe = {
    metadata: { name: 'fits-nowhere', namespace: 'default' },
    spec: { nodeSelector: { exists: 'nowhere' }, containers: [{ name: 'main', image: 'idle:v1' }] },
  };
  const path = pathOf('Pod', probe.metadata.namespace, probe.metadata.name);
  await api.create('Pod', probe);
  await workspace.start('kube-scheduler', {
    command: tools.scheduler,
    args: [`--kubeconfig=${kubeconfig}`, '--leader-elect=false', '--secure-port=0'],
    ready: async () => {
      if (!isUnschedulable(await api.get<V1Pod>(path))) throw new Error('it has looked at no pod yet');
    },
  });
  await api.delete(path);
}

export const isUnschedulable = ({ status }: V1Pod): boolean =>
  status?.conditions?.some(({ reason }) => reason === 'Unschedulable') ?? false;

async function addNode(api: Api, name: string): Promise<void> {
  const labels = { 'kubernetes.io/hostname': name, 'topology.kubernetes.io/zone': name, 'kubernetes.io/os': 'linux' };
  const status = { capacity: CAPACITY, allocatable: CAPACITY, conditions: [{ type: 'Ready', status: 'True' }] };
  const node = { metadata: { name, labels }, status };
  await api.create('Node', node);
  // Admission taints a new Node as not ready, and the controller that would lift the taint is switched off.
  await api.patch(pathOf('Node', undefined, name), { spec: { taints: null } });
}

import { readFileSync } from 'node:fs';
import type { Scenario } from '../../cluster';
import { startApiServer } from '../../cluster/kubernetes/control-plane';

/**
 * Joins a second API server to the mesh as `cluster2`, with one pod of a Service in it. It has no node and no
 * controllers, so the pod's process runs on the first cluster's node, in a namespace that the Service does not look at.
 */
export async function joinSecondCluster(
  t: Scenario,
  name: string,
  port: number,
  labels: { version: string },
): Promise<void> {
  const { namespace, cluster } = t;
  const remote = await startApiServer(cluster.workspace, cluster.tls, 6444, [
    '--disable-admission-plugins=ServiceAccount',
  ]);
  t.defer(() => remote.apiServer.stop());

  const spec = {
    containers: [{ name, image: `workload:${labels.version}`, ports: [{ name: 'http', containerPort: port }] }],
  };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: `${name}-remote`, labels }, spec };
  const host = cluster.kubectl.in(`${namespace}-remote`);
  await t.addNamespace(`${namespace}-remote`);
  await host.apply([pod]);
  await host.run('wait', 'pod', '--all', '--for=condition=Ready', '--timeout=120s');
  const address = await host.run('get', 'pod', pod.metadata.name, '--output=jsonpath={.status.podIP}');

  const ports = [{ name: 'http', port }];
  const kubectl = remote.kubectl.in(namespace);
  await kubectl.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { selector: labels, ports } },
    pod,
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { name, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      endpoints: [
        {
          addresses: [address],
          conditions: { ready: true },
          targetRef: { kind: 'Pod', name: pod.metadata.name, namespace },
        },
      ],
      ports,
    },
  ]);
  const metadata = { name: 'cluster2', labels: { 'istio/multiCluster': 'true' } };
  const stringData = { cluster2: readFileSync(remote.kubeconfig, 'utf8') };
  await cluster.kubectl.in('istio-system').apply([{ apiVersion: 'v1', kind: 'Secret', metadata, stringData }]);
}

// Workloads, and what selects their pods.
import { quote } from '../../core/findings';
import { ARGO_ROLLOUT, DEPLOYMENT } from '../../core/kinds';
import { cached, Entry, Field, groupBy, Kind, ManifestSet } from '../../core/manifests';
import { REVISION_LABEL } from '../../release/api/names';
import { releaseTargets } from './releases';
import { calledServices, proxiedPorts, ServicePort } from './services';

const OTHER_WORKLOADS: readonly Kind[] = [
  'apps/StatefulSet',
  'apps/DaemonSet',
  'apps/ReplicaSet',
  'batch/Job',
  'batch/CronJob',
  'core/Pod',
  ARGO_ROLLOUT,
  'networking.istio.io/WorkloadEntry',
];

export const releasedDeployments = cached(
  (manifests: ManifestSet): ReadonlySet<Entry> =>
    new Set(
      releaseTargets(manifests).flatMap(
        ({ entry, deployment }) => manifests.find(DEPLOYMENT, entry.namespace, deployment) ?? [],
      ),
    ),
);

export const podLabels = cached(({ kind, root, spec }: Entry): Field => {
  if (kind === 'Pod') return root.at('metadata', 'labels');
  if (kind === 'WorkloadEntry') return spec.at('labels');
  return (kind === 'CronJob' ? spec.at('jobTemplate', 'spec') : spec).at('template', 'metadata', 'labels');
});

type Select = (manifests: ManifestSet, labels: Field, expressions?: readonly Field[]) => Entry[];

/** Makes a function that finds the workloads whose pods a label selector takes, in the selector's own namespace. */
function selectAmong(workloadsIn: (manifests: ManifestSet) => readonly Entry[]): Select {
  // Each workload is filed under its namespace, and under each label of its pods.
  const indexOf = cached((manifests: ManifestSet) => {
    const filed = workloadsIn(manifests).flatMap((entry) =>
      [entry.namespace, ...podLabels(entry).members.map(labelKey)].map((key) => ({ key, entry })),
    );
    return groupBy(filed, ({ key }) => key);
  });
  return (manifests, labels, expressions = []) => {
    const index = indexOf(manifests);
    if (index.size === 0) return [];
    const wanted = labels.members;
    // Starting from the rarest label keeps this quick where every pod shares one.
    const candidates = [labels.entry.namespace, ...wanted.map(labelKey)]
      .map((key) => index.get(key) ?? [])
      .reduce((fewest, next) => (next.length < fewest.length ? next : fewest));
    return candidates.map(({ entry }) => entry).filter((entry) => isSelected(entry, wanted, expressions));
  };
}

export const selectedDeployments = selectAmong((manifests) => manifests.all(DEPLOYMENT));

/** A cluster's own output also lists the ReplicaSets and pods of each Deployment, which are no further workloads. */
const selectedOtherWorkloads = selectAmong((manifests) =>
  OTHER_WORKLOADS.flatMap((kind) => manifests.all(kind)).filter(
    (entry) => !podLabels(entry).at(REVISION_LABEL).present,
  ),
);

/** The workloads of any kind whose pods a Service selects. */
export function workloadsBehind({ spec }: Entry, manifests: ManifestSet): Entry[] {
  return selectedWorkloads(manifests, spec.at('selector'));
}

/** The workloads of any kind whose pods have these labels. */
export function selectedWorkloads(manifests: ManifestSet, selector: Field): Entry[] {
  if (selector.members.length === 0) return [];
  return [...selectedDeployments(manifests, selector), ...selectedOtherWorkloads(manifests, selector)];
}

export function isSelected(workload: Entry, labels: readonly Field[], expressions: readonly Field[]): boolean {
  return (
    labels.every(({ key, value }) => podLabels(workload).at(key).value === value) &&
    expressions.every((expression) => meets(podLabels(workload), expression))
  );
}

function labelKey({ entry, key, text }: Field): string {
  return `${entry.namespace} ${key}=${text}`;
}

function meets(labels: Field, expression: Field): boolean {
  const value = labels.at(expression.at('key').text ?? '').text;
  const listed = value !== undefined && expression.at('values').texts.includes(value);
  switch (expression.at('operator').value) {
    case 'In':
      return listed;
    case 'NotIn':
      return !listed;
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    default:
      return false;
  }
}

export interface PodPort {
  /** The pod port in words, with its Deployment where that is known. */
  readonly name: string;
  readonly ports: readonly ServicePort[];
}

/** For each port of each kind of pod, the Service ports that lead to it. */
export const podPorts = cached((manifests: ManifestSet): PodPort[] => {
  const reached = calledServices(manifests).flatMap((service) => {
    const selector = service.spec.at('selector');
    if (selector.members.length === 0) return [];
    const deployments = selectedDeployments(manifests, selector);
    // Equal selectors reach the same pods, wherever those are defined.
    const pods = deployments.length > 0 ? deployments : [undefined];
    return pods.flatMap((deployment) =>
      proxiedPorts(service).map((port) => {
        const owner = deployment
          ? `${service.namespace}/${deployment.name}`
          : selector.members.map(labelKey).sort().join();
        const target = podPortOf(port, deployment);
        return {
          port,
          key: `${owner}:${target}`,
          name: `pod port ${quote(target)}${deployment ? ` of Deployment ${quote(deployment.name)}` : ''}`,
        };
      }),
    );
  });
  return [...groupBy(reached, ({ key }) => key).values()].map((group) => ({
    name: group[0].name,
    ports: group.map(({ port }) => port),
  }));
});

/** The pod port, by its number where that is known. */
export function podPortOf({ at, port }: ServicePort, deployment?: Entry): string | number {
  const { text, number } = at.at('targetPort');
  if (!text) return number || port;
  const declared = deployment?.spec
    .at('template', 'spec', 'containers')
    .items.flatMap((container) => container.at('ports').items);
  return declared?.find((candidate) => candidate.at('name').value === text)?.at('containerPort').number ?? text;
}

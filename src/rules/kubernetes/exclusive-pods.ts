import { quote } from '../../core/findings';
import { Entry, Field } from '../../core/manifests';
import { REVISION_LABEL } from '../../release/api/names';
import { Rule, Violation } from '../../routers/common/rule';
import { isSelected, releasedDeployments } from '../../routers/common/workloads';

const TWICE = 'and a promotion runs twice the pods, whatever maxSurge is, so it stalls unless there are twice as many';

export const exclusivePods: Rule = {
  id: 'exclusive-pods',
  severity: 'warning',
  check: (manifests) =>
    [...releasedDeployments(manifests)].flatMap((deployment) => {
      const pod = deployment.spec.at('template', 'spec');
      return [...antiAffinities(pod, deployment), ...hostPorts(pod)].slice(0, 1);
    }),
};

function antiAffinities(pod: Field, deployment: Entry): Violation[] {
  return pod
    .at('affinity', 'podAntiAffinity', 'requiredDuringSchedulingIgnoredDuringExecution')
    .items.filter((term) => repelsOtherRevisions(term, deployment))
    .map((at) => ({
      at,
      message: `each pod needs a ${quote(at.at('topologyKey').value)} of its own, ${TWICE}`,
      fix: `add matchLabelKeys: [${quote(REVISION_LABEL)}] to the term, or make it preferred`,
    }));
}

function repelsOtherRevisions(term: Field, deployment: Entry): boolean {
  const selector = term.at('labelSelector');
  const namespaces = term.at('namespaces').texts;
  const inNamespace =
    namespaces.length === 0 || namespaces.includes(deployment.namespace) || term.at('namespaceSelector').present;
  return (
    selector.present &&
    inNamespace &&
    !term.at('matchLabelKeys').texts.includes(REVISION_LABEL) &&
    isSelected(deployment, selector.at('matchLabels').members, selector.at('matchExpressions').items)
  );
}

function hostPorts(pod: Field): Violation[] {
  const key = pod.at('hostNetwork').value === true ? 'containerPort' : 'hostPort';
  return pod
    .at('containers')
    .items.flatMap((container) => container.at('ports').items)
    .map((port) => port.at(key))
    .filter(({ filled }) => filled)
    .map((at) => ({
      at,
      message: `each pod needs a node of its own for host port ${quote(at.value)}, ${TWICE}`,
      fix: 'reach the pods through their Service, without a port of the node',
    }));
}

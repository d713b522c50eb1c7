import { quote } from '../../core/findings';
import { DEPLOYMENT } from '../../core/kinds';
import { Entry, Field } from '../../core/manifests';
import { REVISION_LABEL } from '../../release/api/names';
import { releaseTargets } from '../../routers/common/releases';
import { Rule, Violation } from '../../routers/common/rule';
import { isSelected } from '../../routers/common/workloads';

const TWICE =
  'and a promotion asks for twice the pods, so with fewer than twice as many it first waits for room, and only then ' +
  'goes in batches';
const WITHIN_SURGE = 'set withinMaxSurge to true and keep one spare';

export const exclusivePods: Rule = {
  id: 'exclusive-pods',
  severity: 'warning',
  check: (manifests) =>
    releaseTargets(manifests).flatMap(({ entry, deployment: name }) => {
      const deployment = manifests.find(DEPLOYMENT, entry.namespace, name);
      if (!deployment || entry.spec.at('withinMaxSurge').value === true) return [];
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
      fix: `${WITHIN_SURGE}, add matchLabelKeys: [${quote(REVISION_LABEL)}] to the term, or make it preferred`,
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
      fix: `${WITHIN_SURGE}, or reach the pods without a port of the node`,
    }));
}

// Examines the freezes that people have ordered. A release at rest does not show one, so this is where they are listed.
import { objectKey } from '../../../kube/resources';
import { describeFreeze, freezeAnnotation, freezesIn, isHeeded, isInForce } from '../../../release/api/freezes';
import { type Diagnosis, error, warning } from './diagnosis';
import type { Controller, Facts } from './facts';
import { relevantControllers, watches } from './findings';

export function examineFreezes(facts: Pick<Facts, 'controllers' | 'namespace' | 'now'>): Diagnosis[] {
  const readable = relevantControllers(facts).filter(({ lease }) => lease);
  const inForce = readable
    .flatMap(({ leaseAnnotations }) => freezesIn(leaseAnnotations))
    .filter((freeze) => isInForce(freeze, facts.now))
    .filter(({ namespace }) => !namespace || !facts.namespace || namespace === facts.namespace.name);
  return [...new Map(inForce.map((freeze) => [freeze.namespace, freeze])).values()].map((freeze) => {
    const { namespace } = freeze;
    const heeds = ({ leaseAnnotations }: Controller) =>
      leaseAnnotations?.[freezeAnnotation(namespace)] !== undefined && isHeeded(leaseAnnotations);
    const deaf = readable.filter((each) => (!namespace || watches(each, namespace)) && !heeds(each)).map(objectKey);
    return deaf.length === 0
      ? warning(describeFreeze(freeze), 'No release starts or rises meanwhile.')
      : error(`${describeFreeze(freeze)} It is not heeded by ${deaf.join(', ')}.`, 'Run "cdk8s-mesh freeze" again.');
  });
}

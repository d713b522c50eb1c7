import { Rule } from '../../../common/rule';
import { repeats } from '../../../common/value-checks';
import { DESTINATION_RULE } from '../../kinds';
import { dnsLabel, labelSyntax } from './syntax';

export const invalidSubset: Rule = {
  id: 'invalid-subset',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    manifests
      .all(DESTINATION_RULE)
      .map(({ spec }) => spec.at('subsets').items)
      .flatMap((subsets) => [
        ...subsets.flatMap((subset) => [
          ...dnsLabel(subset.at('name'), 'a subset'),
          ...labelSyntax(subset.at('labels')),
        ]),
        ...repeats(subsets.map((subset) => subset.at('name'))),
      ]),
};

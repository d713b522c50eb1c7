import { quote } from '../../../../core/findings';
import { hostsOverlap } from '../../../../core/hosts';
import { Rule } from '../../../common/rule';
import { VIRTUAL_SERVICE } from '../../kinds';

export const overlappingHosts: Rule = {
  id: 'overlapping-hosts',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const { spec } of manifests.all(VIRTUAL_SERVICE)) {
      const earlier: string[] = [];
      for (const at of spec.at('hosts').items) {
        const host = at.text;
        if (!host) continue;
        const other = earlier.find((candidate) => hostsOverlap(candidate, host));
        if (other) {
          yield { at, message: `hosts ${quote(other)} and ${quote(host)} overlap`, fix: 'keep only the wider one' };
        }
        earlier.push(host);
      }
    }
  },
};

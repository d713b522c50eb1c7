import { quote } from '../../../../core/findings';
import { Rule } from '../../../common/rule';
import { DESTINATION_RULE, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../../kinds';
import { dnsLabel } from './syntax';

const KINDS = [VIRTUAL_SERVICE, DESTINATION_RULE, SERVICE_ENTRY] as const;

export const invalidExport: Rule = {
  id: 'invalid-export',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const { kind, namespace, spec } of KINDS.flatMap((of) => manifests.all(of))) {
      const { items } = spec.at('exportTo');
      const seen = new Set<unknown>();
      for (const at of items) {
        const name = at.value === '.' ? namespace : at.value;
        if (seen.has(name)) yield { at, message: `${quote(at.value)} repeats an earlier namespace`, fix: 'remove it' };
        seen.add(name);
        if (name === '*' || (name === '~' && kind === 'ServiceEntry')) {
          if (items.length > 1) {
            yield { at, message: `${quote(name)} must stand alone`, fix: 'remove it or the others' };
          }
        } else if (at.value !== '.') {
          yield* dnsLabel(at, 'a namespace');
        }
        // Where the manifest names no namespace, any one name may turn out to be its own.
        if (
          kind === 'DestinationRule' &&
          spec.at('workloadSelector').present &&
          name !== namespace &&
          (namespace || name === '*')
        ) {
          yield { at, message: 'a rule with a workloadSelector cannot leave its namespace', fix: 'leave exportTo out' };
        }
      }
    }
  },
};

import { quote } from '../../../../core/findings';
import { type Entry, groupBy } from '../../../../core/manifests';
import { sameJson } from '../../../../release/same-json';
import type { Rule } from '../../../common/rule';
import { destinationRulesByHost } from '../../destination-rules';
import { exportedTo, oldestFirst } from '../../visibility';

/** Istio merges a namespace's DestinationRules for one host, and keeps only the oldest one's traffic policy. */
export const ignoredTrafficPolicy: Rule = {
  id: 'ignored-traffic-policy',
  severity: 'warning',
  *check(manifests) {
    for (const forHost of destinationRulesByHost(manifests).values()) {
      if (forHost.length < 2) continue;
      const merged = groupBy(oldestFirst(forHost.filter(hasPolicyForAllPods)), callersOf);
      for (const [oldest, ...later] of merged.values()) {
        for (const { name, spec } of later) {
          const at = spec.at('trafficPolicy');
          // Two objects of one name are reported by duplicate-object.
          if (name === oldest.name || sameJson(at.value, oldest.spec.at('trafficPolicy').value)) continue;
          yield {
            at,
            message:
              `${quote(oldest.name)} of ${oldest.place} also has a traffic policy ` +
              `for ${quote(spec.at('host').value)}, and Istio keeps only the older DestinationRule's`,
            fix: 'put the settings of both in one DestinationRule',
          };
        }
      }
    }
  },
};

function hasPolicyForAllPods({ spec }: Entry): boolean {
  return spec.at('trafficPolicy').present && !spec.at('workloadSelector').present;
}

function callersOf(entry: Entry): string {
  return `${entry.namespace} ${exportedTo(entry).sort()}`;
}

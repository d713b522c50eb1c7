// What would let the members of a group with lanes meet across revisions.
import { quote } from '../../../../core/findings';
import { DEPLOYMENT } from '../../../../core/kinds';
import { laneMembers, releasePairs, releasesByService } from '../../../common/releases';
import type { Rule } from '../../../common/rule';
import { selectedWorkloads } from '../../../common/workloads';
import { mergedHttpRules } from '../../delegates';
import { laneCallers } from '../../lanes';
import { MESH } from '../../parse';
import { virtualServices } from '../../virtual-services';
import { isVisibleIn } from '../../visibility';

export const ambiguousLane: Rule = {
  id: 'ambiguous-lane',
  severity: 'error',
  *check(manifests) {
    for (const { entry, deployment } of laneMembers(manifests).keys()) {
      const own = manifests.find(DEPLOYMENT, entry.namespace, deployment);
      const selector = own?.spec.at('selector', 'matchLabels');
      const other = selector && selectedWorkloads(manifests, selector).find((workload) => workload !== own);
      if (!selector || !other) continue;
      yield {
        at: selector,
        message:
          `lanes know this member's pods by these labels, which those of ${other.kind} ${quote(other.name)} ` +
          "have too, so their calls would take this member's lane",
        fix: `take one of the labels off the pods of ${quote(other.name)}`,
      };
    }
  },
};

/** The synth writes lanes into every route of its app but a delegate, so any other such route is another app's. */
export const laneBypass: Rule = {
  id: 'lane-bypass',
  severity: 'error',
  *check(manifests) {
    const members = laneMembers(manifests);
    if (members.size === 0) return;
    for (const route of virtualServices(manifests).filter(({ inMesh, hosts }) => inMesh && hosts.length > 0)) {
      const rules = [
        ...mergedHttpRules(route.entry, manifests),
        ...route.rules.filter(({ layer }) => layer !== 'http'),
      ];
      for (const { at, backends, matches } of rules) {
        if (laneCallers(at.entry).length > 0) continue;
        if (!matches.some(({ gateways }) => gateways.length === 0 || gateways.includes(MESH))) continue;
        for (const { canary } of releasePairs(backends, manifests)) {
          const callee = releasesByService(manifests).get(canary.service);
          const caller = callee && members.get(callee)?.find(({ namespace }) => isVisibleIn(route.entry, namespace));
          if (!callee || !caller) continue;
          yield {
            at,
            message:
              `this rule leads to ${quote(callee.entry.name)} without lanes, so a call of ${quote(caller.name)} ` +
              'that takes it may reach either revision',
            fix:
              "move the rule into a VirtualService with hosts in the group's own app, " +
              'or acknowledge this if no member calls its hosts',
          };
        }
      }
    }
  },
};

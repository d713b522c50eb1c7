import { type Entry, groupBy } from '../../core/manifests';
import { ROUTE_LABEL } from '../../release/api/names';
import { routerOf } from '../../routers';
import { bypassOf, CANARY_BYPASS } from '../../routers/common/common-rules';
import type { Rule } from '../../routers/common/rule';
import { isSplitBy, stableUses } from './stable-uses';

/** A route sends requests to a release's stable Service, and the controller cannot move any of them to the canary. */
export const canaryBypass: Rule = {
  ...CANARY_BYPASS,
  *check(manifests) {
    const uses = stableUses(manifests);
    for (const ofService of groupBy(uses, ({ service }) => service).values()) {
      // The service's own route says which ports are split.
      const ownPairs = ofService.filter(({ paired, ownRouteOf }) => paired && ownRouteOf);
      for (const { backend } of ofService.filter((use) => !use.paired && isSplitBy(use, ownPairs))) {
        yield bypassOf(backend, `route to the service with a MeshRoute, or ${howToPair(backend.at.entry)}`);
      }
    }
    for (const { root } of new Set(uses.filter(({ paired }) => paired).map(({ backend }) => backend.at.entry))) {
      const at = root.at('metadata', 'labels', ROUTE_LABEL);
      if (at.value === 'true') continue;
      const message = 'the route holds a canary, but the controller does not see it';
      yield { at, message, fix: `label it ${ROUTE_LABEL}: "true"` };
    }
  },
};

function howToPair({ kind }: Entry): string {
  if (routerOf(kind).adopt) return `pass this ${kind} to an AdoptedRoute as route`;
  return 'list its canary Service next, with a weight of 0';
}

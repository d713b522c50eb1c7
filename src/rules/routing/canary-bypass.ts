import { ROUTE_LABEL } from '../../release/api/names';
import { quote } from '../../core/findings';
import { FLAGGER_CANARY } from '../../core/kinds';
import { Field, groupBy, ManifestSet } from '../../core/manifests';
import { Rule, Violation } from '../rule';
import { stableUses } from '../views/pairs';
import { allRoutes, splitOf } from '../views/routes';
import { isForOtherPods } from '../views/subsets-of-releases';

export const canaryBypass: Rule = {
  id: 'canary-bypass',
  severity: 'error',
  check: (manifests) => [...ofReleases(manifests), ...ofFlagger(manifests)],
};

function* ofReleases(manifests: ManifestSet): Iterable<Violation> {
  const uses = stableUses(manifests);
  for (const destinations of groupBy(uses, (use) => use.host).values()) {
    // The service's own route says which ports are split.
    const split = new Set(destinations.filter(({ canary, own }) => canary && own).map(({ port }) => port));
    for (const { at, host, port, canary } of destinations) {
      if (isForOtherPods(at, host, manifests)) continue;
      if (canary || !(port === undefined ? split.size > 0 : split.has(port) || split.has(undefined))) continue;
      const otherwise =
        at.entry.kind === 'TrafficSplit'
          ? 'list its canary Service next, with a weight of 0'
          : `pass this ${at.entry.kind} to an AdoptedRoute as route`;
      yield { at, message: bypass(at), fix: `route to the service with a MeshRoute, or ${otherwise}` };
    }
  }
  for (const { root } of new Set(uses.filter(({ canary }) => canary).map(({ at }) => at.entry))) {
    const at = root.at('metadata', 'labels', ROUTE_LABEL);
    if (at.value !== 'true') {
      yield {
        at,
        message: 'the route holds a canary, but the controller does not see it',
        fix: `label it ${ROUTE_LABEL}: "true"`,
      };
    }
  }
}

/** Flagger steps only the route that it writes itself. */
function ofFlagger(manifests: ManifestSet): Violation[] {
  const hosts = new Set(
    manifests
      .all(FLAGGER_CANARY)
      .map(
        ({ namespace, spec }) => `${namespace}/${spec.at('service', 'name').text ?? spec.at('targetRef', 'name').text}`,
      ),
  );
  return (hosts.size > 0 ? allRoutes(manifests) : [])
    .flatMap((route) => splitOf(route))
    .filter(({ host }) => hosts.has(host))
    .map(({ at }) => ({
      at,
      message: bypass(at),
      fix: "delegate to Flagger's VirtualService, or use a CanaryService and a MeshRoute",
    }));
}

function bypass(destination: Field): string {
  const [name] = destination.pick('host', 'name', 'service');
  return `a mesh routes a request only once, so none that this rule sends to ${quote(name?.value)} reaches its canary`;
}

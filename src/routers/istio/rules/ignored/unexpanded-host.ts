import { quote } from '../../../../core/findings';
import { DESTINATION_RULE, VIRTUAL_SERVICE } from '../../kinds';
import { SERVICE } from '../../../../core/kinds';
import { Rule } from '../../../../rules/rule';
import { allDestinations, hostsOf, isMeshBound } from '../../../../rules/views/routes';
import { portsByHost } from '../../../../rules/views/services';

export const unexpandedHost: Rule = {
  id: 'unexpanded-host',
  severity: 'error',
  check: (manifests) =>
    [
      ...manifests
        .all(VIRTUAL_SERVICE)
        .filter(isMeshBound)
        .flatMap(({ spec }) => spec.at('hosts').items),
      ...manifests.all(DESTINATION_RULE).map(({ spec }) => spec.at('host')),
      ...allDestinations(manifests).map(({ at }) => at.at('host')),
    ].flatMap((at) => {
      const [host, name, namespace, suffix] = /^([^.*]+)\.([^.]+)(\.svc)?$/.exec(at.text ?? '') ?? [];
      // Without the suffix it could as well be a domain, so it takes a Service of that name to tell.
      if (!host || portsByHost(manifests).has(host) || !(suffix || manifests.find(SERVICE, namespace, name))) return [];
      if (hostsOf(at.entry).includes(`${namespace}/${name}`) && at.key !== 'host') return [];
      return [
        {
          at,
          message: `Istio completes no name with a dot, so ${quote(host)} names no Service`,
          fix: `write ${quote(`${name}.${namespace}.svc.cluster.local`)}`,
        },
      ];
    }),
};

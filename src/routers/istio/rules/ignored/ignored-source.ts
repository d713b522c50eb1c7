import { Rule } from '../../../common/rule';
import { httpMatches } from '../../virtual-services';

export const ignoredSource: Rule = {
  id: 'ignored-source',
  severity: 'error',
  check: (manifests) =>
    httpMatches(manifests)
      .filter(({ gateways }) => gateways.length > 0)
      .flatMap(({ at }) => at.pick('sourceNamespace', 'sourceLabels'))
      .filter(({ text, members }) => text || members.length > 0)
      .map((at) => ({
        at,
        message: `Istio ignores ${at.key} in a match that names gateways, so it takes every caller`,
        fix: 'leave gateways out of the match',
      })),
};

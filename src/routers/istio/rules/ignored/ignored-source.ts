import { Rule } from '../../../../rules/rule';
import { httpMatches } from '../../../../rules/views/routes';

export const ignoredSource: Rule = {
  id: 'ignored-source',
  severity: 'error',
  check: (manifests) =>
    httpMatches(manifests)
      .filter((match) => match.at('gateways').filled)
      .flatMap((match) => match.pick('sourceNamespace', 'sourceLabels'))
      .filter(({ text, members }) => text || members.length > 0)
      .map((at) => ({
        at,
        message: `Istio ignores ${at.key} in a match that names gateways, so it takes every caller`,
        fix: 'leave gateways out of the match',
      })),
};

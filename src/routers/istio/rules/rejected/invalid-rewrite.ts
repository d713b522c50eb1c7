import { Rule } from '../../../../rules/rule';
import { httpRoutes } from '../../../../rules/views/routes';
import { exclusive, needsOneOf } from './checks';

export const invalidRewrite: Rule = {
  id: 'invalid-rewrite',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    httpRoutes(manifests)
      .flatMap((route) => route.pick('rewrite'))
      .flatMap((rewrite) => [
        ...needsOneOf(rewrite, 'uri', 'uriRegexRewrite', 'authority'),
        ...exclusive(rewrite, 'uri', 'uriRegexRewrite'),
        ...rewrite
          .pick('uriRegexRewrite')
          .flatMap((regex) => [...needsOneOf(regex, 'match'), ...needsOneOf(regex, 'rewrite')]),
      ]),
};

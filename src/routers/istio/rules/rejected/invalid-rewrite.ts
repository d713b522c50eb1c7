import { Rule } from '../../../common/rule';
import { exclusive, needsOneOf } from '../../../common/value-checks';
import { httpRuleFields } from '../../virtual-services';

export const invalidRewrite: Rule = {
  id: 'invalid-rewrite',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    httpRuleFields(manifests)
      .flatMap((rule) => rule.pick('rewrite'))
      .flatMap((rewrite) => [
        ...needsOneOf(rewrite, 'uri', 'uriRegexRewrite', 'authority'),
        ...exclusive(rewrite, 'uri', 'uriRegexRewrite'),
        ...rewrite
          .pick('uriRegexRewrite')
          .flatMap((regex) => [...needsOneOf(regex, 'match'), ...needsOneOf(regex, 'rewrite')]),
      ]),
};

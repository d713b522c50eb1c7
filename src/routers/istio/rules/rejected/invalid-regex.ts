import { invalidRegexRule } from '../../../common/common-rules';
import { httpConditions, httpRuleFields } from '../../virtual-services';

export const invalidRegex = invalidRegexRule((manifests) => [
  // The webhook lets `*` pass in `withoutHeaders` alone.
  ...httpConditions(manifests).flatMap(({ at, negated }) =>
    at.pick('regex').filter(({ value }) => !negated || value !== '*'),
  ),
  ...httpRuleFields(manifests).flatMap((rule) => [
    ...rule.at('corsPolicy', 'allowOrigins').items.flatMap((origin) => origin.pick('regex')),
    ...rule.at('rewrite', 'uriRegexRewrite').pick('match'),
  ]),
]);

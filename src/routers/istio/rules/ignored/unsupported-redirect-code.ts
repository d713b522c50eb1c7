import { Rule } from '../../../common/rule';
import { httpRuleFields } from '../../virtual-services';

const CODES = [301, 302, 303, 307, 308];

export const unsupportedRedirectCode: Rule = {
  id: 'unsupported-redirect-code',
  severity: 'error',
  check: (manifests) =>
    httpRuleFields(manifests)
      .flatMap((rule) => rule.at('redirect').pick('redirectCode'))
      .filter(({ number = 0 }) => number >= 300 && number <= 399 && !CODES.includes(number))
      .map((at) => ({
        at,
        message: `Istio accepts the code ${at.number}, but Envoy cannot redirect with it`,
        fix: `use one of ${CODES.join(', ')}`,
      })),
};

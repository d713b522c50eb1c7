import { quote } from '../../../../core/findings';
import { TOKEN } from '../../../../core/headers';
import { Rule } from '../../../common/rule';
import { needsOneOf } from '../../../common/value-checks';
import { httpRuleFields } from '../../virtual-services';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'CONNECT', 'OPTIONS', 'TRACE', '*'];

export const invalidCors: Rule = {
  id: 'invalid-cors',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    httpRuleFields(manifests)
      .flatMap((rule) => rule.pick('corsPolicy'))
      .flatMap((cors) => [
        ...cors.at('allowOrigins').items.flatMap((origin) => needsOneOf(origin, 'exact', 'prefix', 'regex')),
        ...cors
          .at('allowMethods')
          .items.filter(({ text = '' }) => !METHODS.includes(text))
          .map((at) => ({
            at,
            message: `${quote(at.value)} is no method that Istio knows`,
            fix: `use one of ${METHODS.join(', ')}`,
          })),
        ...cors
          .pick('allowHeaders', 'exposeHeaders')
          .flatMap(({ items }) => items)
          .filter(({ text = '' }) => !TOKEN.test(text))
          .map((at) => ({
            at,
            message: `${quote(at.value)} cannot name a header`,
            fix: 'list each by itself, in letters, digits and hyphens',
          })),
      ]),
};

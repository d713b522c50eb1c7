import { quote } from '../../../../core/findings';
import { Rule } from '../../../common/rule';
import { exclusive, needsOneOf, wholeNumber } from '../../../common/value-checks';
import { httpRuleFields } from '../../virtual-services';

export const invalidRedirect: Rule = {
  id: 'invalid-redirect',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const rule of httpRuleFields(manifests)) {
      const redirect = rule.at('redirect');
      if (!redirect.present) continue;
      if (redirect.pick('port', 'derivePort').length === 0) {
        yield* needsOneOf(redirect, 'uri', 'prefixRewrite', 'authority', 'scheme', 'port');
      }
      yield* exclusive(redirect, 'uri', 'prefixRewrite');
      yield* exclusive(redirect, 'port', 'derivePort');
      yield* wholeNumber(redirect.at('port'), 0, 65535);
      if (redirect.at('redirectCode').filled) yield* wholeNumber(redirect.at('redirectCode'), 300, 399);
      const [scheme, prefix] = [redirect.at('scheme'), redirect.at('prefixRewrite')];
      if (scheme.filled && scheme.value !== 'http' && scheme.value !== 'https') {
        yield { at: scheme, message: `the scheme is ${quote(scheme.value)}`, fix: 'use "http" or "https"' };
      }
      const paths = rule.at('match').items.flatMap((match) => match.pick('uri'));
      if (prefix.filled && paths.some((uri) => !uri.at('prefix').present)) {
        yield {
          at: prefix,
          message: 'a prefix is replaced, but the rule does not match by one',
          fix: 'match by prefix, or redirect to a whole path',
        };
      }
    }
  },
};

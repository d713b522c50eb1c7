import { Rule } from '../../../common/rule';
import { exclusive, requiredNumber } from '../../../common/value-checks';
import { httpRuleFields } from '../../virtual-services';

const MAX_BYTES = 1024 * 1024;

export const invalidDirectResponse: Rule = {
  id: 'invalid-direct-response',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const response of httpRuleFields(manifests).flatMap((rule) => rule.pick('directResponse'))) {
      yield* requiredNumber(response.at('status'), 200, 600);
      yield* exclusive(response.at('body'), 'string', 'bytes');
      for (const at of response.at('body').pick('string', 'bytes')) {
        const bytes = Buffer.byteLength(at.text ?? '', at.key === 'bytes' ? 'base64' : 'utf8');
        if (bytes > MAX_BYTES) {
          yield {
            at,
            message: `the body has ${bytes} bytes, and Istio takes at most ${MAX_BYTES}`,
            fix: 'serve it from a backend',
          };
        }
      }
    }
  },
};

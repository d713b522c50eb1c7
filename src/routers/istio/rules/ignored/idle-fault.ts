import type { Rule } from '../../../common/rule';
import { httpRuleFields } from '../../virtual-services';

const EFFECTS = ['httpStatus', 'grpcStatus', 'http2Error', 'fixedDelay', 'exponentialDelay'];

export const idleFault: Rule = {
  id: 'idle-fault',
  severity: 'error',
  *check(manifests) {
    for (const at of httpRuleFields(manifests).flatMap((rule) => rule.at('fault').pick('abort', 'delay'))) {
      if (at.pick('percentage', 'percent').length === 0) {
        yield { at, message: `the ${at.key} has no percentage, so it never happens`, fix: 'set one' };
      } else if (at.pick(...EFFECTS).length === 0) {
        yield {
          at,
          message: `the ${at.key} does nothing`,
          fix: at.key === 'abort' ? 'set a status' : 'set fixedDelay',
        };
      }
    }
  },
};

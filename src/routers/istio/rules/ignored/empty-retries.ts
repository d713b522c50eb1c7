import { Rule } from '../../../common/rule';
import { httpRuleFields } from '../../virtual-services';

export const emptyRetries: Rule = {
  id: 'empty-retries',
  severity: 'error',
  check: (manifests) =>
    httpRuleFields(manifests)
      .flatMap((rule) => rule.pick('retries'))
      .filter((retries) => retries.pick('attempts', 'perTryTimeout', 'retryOn', 'retryRemoteLocalities').length === 0)
      .map((at) => ({
        at,
        message: 'retries without attempts turns retries off',
        fix: 'set attempts, to 0 if that is meant',
      })),
};

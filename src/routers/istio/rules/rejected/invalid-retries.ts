import { STATUS_CODES } from 'node:http';
import { quote } from '../../../../core/findings';
import { Rule } from '../../../common/rule';
import { httpRuleFields } from '../../virtual-services';

const CONDITIONS = [
  '5xx',
  'gateway-error',
  'reset',
  'reset-before-request',
  'connect-failure',
  'retriable-4xx',
  'refused-stream',
  'retriable-status-codes',
  'retriable-headers',
  'envoy-ratelimited',
  'http3-post-connect-failure',
  'cancelled',
  'deadline-exceeded',
  'internal',
  'resource-exhausted',
  'unavailable',
];
// Istio takes the statuses that Go has a name for. Node names one more.
const STATUSES = Object.keys(STATUS_CODES).filter((status) => status !== '509');
const NEED_ATTEMPTS = ['perTryTimeout', 'retryOn', 'retryRemoteLocalities'];

export const invalidRetries: Rule = {
  id: 'invalid-retries',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const retries of httpRuleFields(manifests).flatMap((rule) => rule.pick('retries'))) {
      const attempts = retries.at('attempts');
      const count = attempts.value ?? 0;
      if (!Number.isInteger(count) || Number(count) < 0) {
        yield { at: attempts, message: `attempts is ${quote(count)}`, fix: 'use a whole number; 0 turns retries off' };
      }
      for (const key of count === 0 ? NEED_ATTEMPTS : []) {
        const at = retries.at(key);
        if (at.present && at.value !== '') {
          yield { at, message: `${key} is set, but retries are off`, fix: 'raise attempts, or leave it out' };
        }
      }
      const retryOn = retries.at('retryOn');
      for (const condition of retryOn.text ? retryOn.text.split(',') : []) {
        if (CONDITIONS.includes(condition) || STATUSES.includes(condition)) continue;
        yield {
          at: retryOn,
          message: `${quote(condition)} is no retry condition`,
          fix: `use an HTTP status or one of ${CONDITIONS.join(', ')}`,
        };
      }
    }
  },
};

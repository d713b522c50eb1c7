import { Rule } from '../../../../rules/rule';
import { httpRoutes } from '../../../../rules/views/routes';

export const emptyRetries: Rule = {
  id: 'empty-retries',
  severity: 'error',
  check: (manifests) =>
    httpRoutes(manifests)
      .flatMap((route) => route.pick('retries'))
      .filter((retries) => retries.pick('attempts', 'perTryTimeout', 'retryOn', 'retryRemoteLocalities').length === 0)
      .map((at) => ({
        at,
        message: 'retries without attempts turns retries off',
        fix: 'set attempts, to 0 if that is meant',
      })),
};

import { Rule } from '../../../../rules/rule';
import { httpRoutes } from '../../../../rules/views/routes';

export const idleFault: Rule = {
  id: 'idle-fault',
  severity: 'error',
  check: (manifests) =>
    httpRoutes(manifests)
      .flatMap((route) => route.at('fault').pick('abort', 'delay'))
      .flatMap((at) => {
        if (at.pick('percentage', 'percent').length === 0) {
          return [{ at, message: `the ${at.key} has no percentage, so it never happens`, fix: 'set one' }];
        }
        const acts = at.pick('httpStatus', 'grpcStatus', 'http2Error', 'fixedDelay', 'exponentialDelay').length > 0;
        return acts
          ? []
          : [
              {
                at,
                message: `the ${at.key} does nothing`,
                fix: at.key === 'abort' ? 'set a status' : 'set fixedDelay',
              },
            ];
      }),
};

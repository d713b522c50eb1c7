import { invalidRegexRule } from '../../common/common-rules';
import { ROUTE_GROUP } from '../kinds';
import { parseRouteGroup } from '../route-groups';

export const invalidRegex = invalidRegexRule((manifests) =>
  manifests
    .all(ROUTE_GROUP)
    .flatMap(parseRouteGroup)
    .flatMap(({ pathRegex, headers }) => (pathRegex ? [pathRegex, ...headers] : headers)),
);

import { quote } from '../../../core/findings';
import type { Rule } from '../../common/rule';
import { API_GROUP } from '../kinds';
import { apiRoutes } from '../routes';

export const ungroupedServiceParent: Rule = {
  id: 'ungrouped-service-parent',
  severity: 'error',
  check: (manifests) =>
    apiRoutes(manifests)
      .flatMap(({ parents }) => parents)
      .filter(({ kind }) => kind === `${API_GROUP}/Service`)
      .map(({ at, name }) => ({
        at: at.at('group'),
        message:
          `a parent's group defaults to ${API_GROUP}, which has no Service, ` +
          `so the route does not attach to ${quote(name)}`,
        fix: 'add group: ""',
      })),
};

import { quote } from '../../../core/findings';
import { groupBy } from '../../../core/manifests';
import { Rule } from '../../../rules/rule';
import { apiRoutes, parentsOf } from '../../../rules/views/api-routes';

export const repeatedParent: Rule = {
  id: 'repeated-parent',
  severity: 'error',
  *check(manifests) {
    for (const route of apiRoutes(manifests)) {
      // The CRD compares the namespace as it is written.
      for (const same of groupBy(
        parentsOf(route),
        ({ at, kind, name }) => `${kind} ${at.at('namespace').text} ${name}`,
      ).values()) {
        const sections = new Set(same.flatMap(({ at }) => at.at('sectionName').text ?? []));
        if (same.length === 1 || sections.size === same.length) continue;
        yield {
          at: same[1].at,
          message: `${quote(same[1].name)} is a parent more than once, and the standard CRDs do not tell references apart by port`,
          fix: 'give each a sectionName of its own, or write one route for each port',
        };
      }
    }
  },
};

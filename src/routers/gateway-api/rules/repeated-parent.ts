import { quote } from '../../../core/findings';
import { groupBy } from '../../../core/manifests';
import type { Rule } from '../../common/rule';
import { apiRoutes } from '../routes';

export const repeatedParent: Rule = {
  id: 'repeated-parent',
  severity: 'error',
  *check(manifests) {
    for (const { parents } of apiRoutes(manifests)) {
      // The CRD compares the namespace as it is written.
      const groups = groupBy(parents, ({ at, kind, name }) => `${kind} ${at.at('namespace').text} ${name}`);
      for (const same of groups.values()) {
        const sections = new Set(same.flatMap(({ at }) => at.at('sectionName').text ?? []));
        if (same.length === 1 || sections.size === same.length) continue;
        yield {
          at: same[1].at,
          message:
            `${quote(same[1].name)} is a parent more than once, ` +
            'and the standard CRDs do not tell references apart by port',
          fix: 'give each a sectionName of its own, or write one route for each port',
        };
      }
    }
  },
};

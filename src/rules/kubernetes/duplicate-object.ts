import { quote } from '../../core/findings';
import { SERVICE } from '../../core/kinds';
import type { Kind } from '../../core/manifests';
import { ALL_ROUTERS } from '../../routers';
import { RELEASE } from '../../routers/common/releases';
import type { Rule } from '../../routers/common/rule';

const KINDS: readonly Kind[] = [SERVICE, RELEASE, ...ALL_ROUTERS.flatMap(({ writtenKinds }) => writtenKinds)];

export const duplicateObject: Rule = {
  id: 'duplicate-object',
  severity: 'error',
  *check(manifests) {
    for (const kind of KINDS) {
      for (const entry of manifests.all(kind)) {
        const first = manifests.find(kind, entry.namespace, entry.name);
        if (!first || first === entry || !entry.name) continue;
        yield {
          at: entry.root.at('metadata', 'name'),
          message:
            `${entry.kind} ${quote(entry.name)} is also defined by ${first.place}, ` +
            `and the one applied last would win`,
          fix:
            kind === SERVICE
              ? 'rename one, or pass the Service that the app already has as existingService'
              : 'rename or remove one',
        };
      }
    }
  },
};

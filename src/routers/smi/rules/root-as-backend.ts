import { quote } from '../../../core/findings';
import type { Rule } from '../../common/rule';
import { TRAFFIC_SPLIT } from '../kinds';
import { parseTrafficSplit } from '../parse';

export const rootAsBackend: Rule = {
  id: 'root-as-backend',
  severity: 'error',
  check: (manifests) =>
    manifests
      .all(TRAFFIC_SPLIT)
      .map(parseTrafficSplit)
      .flatMap(({ root, backends }) => backends.filter(({ nameAt }) => nameAt.text === root))
      .map(({ nameAt: at }) => ({
        at,
        message: `${quote(at.value)} is both the root and a backend of the split, which SMI forbids`,
        fix: 'give its pods a second Service, and name that as the backend',
      })),
};

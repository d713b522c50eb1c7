import { quote } from '../../../core/findings';
import { TRAFFIC_SPLIT } from '../kinds';
import { Rule } from '../../../rules/rule';
import { rootOf, splitBackends } from '../../../rules/views/splits';

export const rootAsBackend: Rule = {
  id: 'root-as-backend',
  severity: 'error',
  check: (manifests) =>
    manifests
      .all(TRAFFIC_SPLIT)
      .flatMap(splitBackends)
      .map((backend) => backend.at('service'))
      .filter(({ text, entry }) => text === rootOf(entry))
      .map((at) => ({
        at,
        message: `${quote(at.value)} is both the root and a backend of the split, which SMI forbids`,
        fix: 'give its pods a second Service, and name that as the backend',
      })),
};

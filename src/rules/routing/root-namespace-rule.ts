import { quote } from '../../core/findings';
import { resolveHost } from '../../core/hosts';
import { audienceOf } from '../../routers/istio/visibility';
import { DESTINATION_RULE } from '../../routers/istio/kinds';
import { Rule } from '../rule';

const ROOT = 'istio-system';

export const rootNamespaceRule: Rule = {
  id: 'root-namespace-rule',
  severity: 'error',
  check: (manifests) =>
    manifests
      .all(DESTINATION_RULE)
      .filter(
        ({ namespace, spec }) =>
          namespace === ROOT &&
          !spec.at('workloadSelector').present &&
          audienceOf(spec.at('exportTo').texts, ROOT).includes('*') &&
          !resolveHost(spec.at('host').text ?? '', ROOT).startsWith(`${ROOT}/`),
      )
      .map(({ root }) => ({
        at: root.at('metadata', 'namespace'),
        message: `a DestinationRule in the root namespace ${quote(ROOT)} applies to callers in the whole mesh`,
        fix: 'move it to the service\'s namespace, set exportTo to ["."], or use a PerSourcePolicy',
      })),
};

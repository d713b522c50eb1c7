import { quote } from '../../../../core/findings';
import { resolveHost } from '../../../../core/hosts';
import type { Entry } from '../../../../core/manifests';
import type { Rule } from '../../../common/rule';
import { DESTINATION_RULE } from '../../kinds';
import { exportedTo, ROOT_NAMESPACE } from '../../visibility';

export const rootNamespaceRule: Rule = {
  id: 'root-namespace-rule',
  severity: 'error',
  check: (manifests) =>
    manifests
      .all(DESTINATION_RULE)
      .filter(isMeshWide)
      .map(({ root }) => ({
        at: root.at('metadata', 'namespace'),
        message:
          `a DestinationRule in the root namespace ${quote(ROOT_NAMESPACE)} ` + `applies to callers in the whole mesh`,
        fix: 'move it to the service\'s namespace, set exportTo to ["."], or use a PerSourcePolicy',
      })),
};

function isMeshWide(entry: Entry): boolean {
  const { namespace, spec } = entry;
  if (namespace !== ROOT_NAMESPACE || spec.at('workloadSelector').present) return false;
  const isForOwnService = resolveHost(spec.at('host').text ?? '', namespace).startsWith(`${namespace}/`);
  return !isForOwnService && exportedTo(entry).includes('*');
}

import { quote } from '../../../core/findings';
import { SERVICE } from '../../../core/kinds';
import type { Entry, ManifestSet } from '../../../core/manifests';
import type { Rule } from '../../common/rule';
import { portsOf } from '../../common/services';
import { TRAFFIC_SPLIT } from '../kinds';
import { parseTrafficSplit } from '../parse';

const HTTP_TO_LINKERD: unknown[] = ['http', 'kubernetes.io/h2c'];

export const opaqueToLinkerd: Rule = {
  id: 'opaque-to-linkerd',
  severity: 'warning',
  *check(manifests) {
    const splits = manifests.all(TRAFFIC_SPLIT).filter(isServedByLinkerd);
    const services = new Set(splits.flatMap((split) => servicesOf(split, manifests)));
    for (const { stated: at, port, treatment } of [...services].flatMap(portsOf)) {
      if (at.key !== 'appProtocol' || !treatment.startsWith('HTTP') || HTTP_TO_LINKERD.includes(at.value)) continue;
      yield {
        at,
        message:
          `Linkerd reads the appProtocol ${quote(at.value)} as opaque TCP, ` +
          `so port ${port} gets no request metrics and is split by connection`,
        fix: `use ${treatment === 'HTTP/2' ? '"kubernetes.io/h2c"' : '"http"'}`,
      };
    }
  },
};

function isServedByLinkerd({ root }: Entry): boolean {
  return /\/v1alpha[12]$/.test(root.at('apiVersion').asText);
}

function servicesOf(split: Entry, manifests: ManifestSet): Entry[] {
  const { root, backends } = parseTrafficSplit(split);
  const names = [root, ...backends.map(({ nameAt }) => nameAt.asText)];
  return names.flatMap((name) => manifests.find(SERVICE, split.namespace, name) ?? []);
}

import { quote } from '../../../core/findings';
import { SERVICE } from '../../../core/kinds';
import { TRAFFIC_SPLIT } from '../kinds';
import { Rule } from '../../../rules/rule';
import { portsOf } from '../../../rules/views/services';
import { rootOf, splitBackends } from '../../../rules/views/splits';

const HTTP_TO_LINKERD: unknown[] = ['http', 'kubernetes.io/h2c'];

export const opaqueToLinkerd: Rule = {
  id: 'opaque-to-linkerd',
  severity: 'warning',
  *check(manifests) {
    // Linkerd serves no later version.
    const splits = manifests
      .all(TRAFFIC_SPLIT)
      .filter(({ root }) => /\/v1alpha[12]$/.test(root.at('apiVersion').text ?? ''));
    const services = splits.flatMap((split) =>
      [rootOf(split), ...splitBackends(split).map((backend) => backend.at('service').text ?? '')].flatMap(
        (name) => manifests.find(SERVICE, split.namespace, name) ?? [],
      ),
    );
    for (const { stated: at, port, treatment } of [...new Set(services)].flatMap((service) => portsOf(service))) {
      if (at.key !== 'appProtocol' || !treatment.startsWith('HTTP') || HTTP_TO_LINKERD.includes(at.value)) continue;
      yield {
        at,
        message: `Linkerd reads the appProtocol ${quote(at.value)} as opaque TCP, so port ${port} gets no request metrics and is split by connection`,
        fix: `use ${treatment === 'HTTP/2' ? '"kubernetes.io/h2c"' : '"http"'}`,
      };
    }
  },
};

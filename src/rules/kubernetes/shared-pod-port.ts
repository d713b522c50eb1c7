import { quote } from '../../core/findings';
import { Rule } from '../../routers/common/rule';
import { podPorts } from '../../routers/common/workloads';

export const sharedPodPort: Rule = {
  id: 'shared-pod-port',
  severity: 'warning',
  check: (manifests) =>
    (manifests.thorough ? podPorts(manifests) : []).flatMap(({ name, ports: [first, ...others] }) =>
      others
        .filter(({ port }) => port !== first.port)
        .map(({ at, port }) => ({
          at,
          message:
            `port ${port} shares ${name} with port ${first.port} of ${quote(first.at.entry.name)}, ` +
            `and the sidecar keeps the settings of only one`,
          fix: 'use one port number for both',
        })),
    ),
};

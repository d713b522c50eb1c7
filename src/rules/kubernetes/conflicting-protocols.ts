import { quote } from '../../core/findings';
import { Rule } from '../../routers/common/rule';
import { ServicePort } from '../../routers/common/services';
import { podPorts } from '../../routers/common/workloads';

export const conflictingProtocols: Rule = {
  id: 'conflicting-protocols',
  severity: 'error',
  *check(manifests) {
    const reported = new Set<ServicePort>();
    for (const { name: podPort, ports } of podPorts(manifests)) {
      const [first, ...others] = ports.filter(({ treatment }) => treatment !== 'sniffed');
      for (const other of others.filter((port) => port.treatment !== first.treatment && !reported.has(port))) {
        reported.add(other);
        const { name, place } = first.at.entry;
        yield {
          at: other.stated,
          message:
            `port ${other.port} is ${other.treatment}, but shares ${podPort} with port ${first.port} ` +
            `of ${quote(name)} of ${place}, which is ${first.treatment}, ` +
            `and the pod's sidecar can treat it in only one way`,
          fix: 'give both one protocol, or serve each on a pod port of its own',
        };
      }
    }
  },
};

import type { ManifestSet } from '../../../core/manifests';
import { type MissingPort, missingPortRule } from '../../common/common-rules';
import { lacksPort, portNumbers, portsByService } from '../../common/services';
import type { Reference } from '../parse';
import { allBackends, apiRoutes, serviceParents } from '../routes';

export const missingPort = missingPortRule((manifests) => [
  ...missingAmong(allBackends(manifests), 'requests fail', manifests),
  ...missingAmong(apiRoutes(manifests).flatMap(serviceParents), 'the route applies to nothing', manifests),
]);

function* missingAmong(targets: readonly Reference[], outcome: string, manifests: ManifestSet): Iterable<MissingPort> {
  for (const target of targets) {
    const { at, service, port } = target;
    if (!port || !lacksPort(service, port, manifests)) continue;
    yield { at: at.at('port'), target, port, ports: portNumbers(portsByService(manifests).get(service)), outcome };
  }
}

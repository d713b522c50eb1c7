import { GATEWAY } from '../kinds';
import { SERVICE } from '../../../core/kinds';
import { groupBy, ManifestSet } from '../../../core/manifests';
import { apiRoutes, parentsOf, Reference } from '../../../rules/views/api-routes';
import { Call, Router, Trace } from '../../../trace/model';
import { hostOf, namespaceOf, resolve } from '../../../trace/services';
import { throughGateway } from './gateway';
import { toService } from './service';

export class GatewayApiRouter implements Router {
  private readonly onServices: Map<string, Reference[]>;
  private readonly onGateways: Map<string, Reference[]>;

  constructor(private readonly manifests: ManifestSet) {
    const parents = apiRoutes(manifests).flatMap((route) => parentsOf(route));
    this.onServices = groupBy(
      parents.filter(({ kind }) => kind === SERVICE),
      ({ name, namespace }) => hostOf(name, namespace || 'default'),
    );
    this.onGateways = groupBy(
      parents.filter(({ kind }) => kind === GATEWAY),
      ({ name, namespace }) => `${namespace || 'default'}/${name}`,
    );
  }

  route(call: Call): Trace | undefined {
    if (call.gateway) {
      const gateway = this.manifests
        .all(GATEWAY)
        .find((entry) => `${namespaceOf(entry)}/${entry.name}` === call.gateway);
      const parents = this.onGateways.get(call.gateway);
      return gateway || parents ? throughGateway(call, gateway, parents ?? [], this.manifests) : undefined;
    }
    const host = resolve(call.host, call.namespace, this.onServices, this.manifests) ?? '';
    const parents = this.onServices.get(host);
    return parents && toService({ ...call, host }, parents, this.manifests);
  }
}

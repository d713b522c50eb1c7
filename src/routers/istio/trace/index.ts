import { ManifestSet } from '../../../core/manifests';
import { Call, Router, Trace } from '../../../trace/model';
import { throughGateway } from './gateway';
import { Registry } from './registry';
import { throughSidecar } from './sidecar';

export class IstioRouter implements Router {
  private readonly registry: Registry;

  constructor(manifests: ManifestSet) {
    this.registry = new Registry(manifests);
  }

  route(call: Call): Trace {
    return call.gateway ? throughGateway(call, call.gateway, this.registry) : throughSidecar(call, this.registry);
  }
}

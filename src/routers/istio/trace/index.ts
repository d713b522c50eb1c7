// Traces a call as a sidecar or a gateway of Istio's would route it.
import type { ServiceDirectory } from '../../common/directory';
import type { RouteTracer } from '../../common/trace/model';
import { throughGateway } from './gateway';
import { Registry } from './registry';
import { throughSidecar } from './sidecar';

/** The tracer answers every call: where no route applies, it says what a proxy does by default. */
export function tracer(directory: ServiceDirectory): RouteTracer {
  const registry = new Registry(directory);
  return (call) => (call.gateway ? throughGateway(call, call.gateway, registry) : throughSidecar(call, registry));
}

import { ManifestSet, Source } from '../core/manifests';
import { callOf } from './call';
import { canaryWeights } from './canaries';
import { GatewayApiRouter } from '../routers/gateway-api/trace';
import { IstioRouter } from '../routers/istio/trace';
import { Request, Trace } from './model';
import { SmiRouter } from '../routers/smi/trace';

/** Reads manifests once, and returns the function that says what their mesh would do with a request. */
export function tracerFor(sources: readonly Source[]): (request: Request) => Trace {
  const manifests = new ManifestSet(sources);
  const [smi, gatewayApi, istio] = [
    new SmiRouter(manifests),
    new GatewayApiRouter(manifests),
    new IstioRouter(manifests),
  ];
  return (request) => {
    const call = callOf(request, canaryWeights(manifests, request.canaryWeights ?? {}));
    // Linkerd, which reads both, prefers a split to a route.
    return smi.route(call) ?? gatewayApi.route(call) ?? istio.route(call);
  };
}

import type { RouteKind } from '../../release/api/settings';
import { gatewayApiRoutes } from '../../routers/gateway-api/weights';
import { virtualServices } from '../../routers/istio/weights';
import type { RouteApi } from './route-api';
import { trafficSplits } from '../../routers/smi/weights';

export const ROUTE_APIS: Readonly<Record<RouteKind, RouteApi>> = {
  VirtualService: virtualServices,
  HTTPRoute: gatewayApiRoutes,
  GRPCRoute: gatewayApiRoutes,
  TrafficSplit: trafficSplits,
};

export const TRAFFIC_SPLIT = 'split.smi-spec.io/TrafficSplit';
export const ROUTE_GROUP = 'specs.smi-spec.io/HTTPRouteGroup';

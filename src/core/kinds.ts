// The kinds that rules read.
import { GROUP, KIND } from '../release/api/names';

export const SERVICE = 'core/Service';
export const DEPLOYMENT = 'apps/Deployment';
export const AUTOSCALER = 'autoscaling/HorizontalPodAutoscaler';
export const VERTICAL_AUTOSCALER = 'autoscaling.k8s.io/VerticalPodAutoscaler';
export const SCALED_OBJECT = 'keda.sh/ScaledObject';
export const DISRUPTION_BUDGET = 'policy/PodDisruptionBudget';
export const RELEASE = `${GROUP}/${KIND}` as const;
export const FLAGGER_CANARY = 'flagger.app/Canary';
export const ARGO_ROLLOUT = 'argoproj.io/Rollout';
export const KRUISE_ROLLOUT = 'rollouts.kruise.io/Rollout';
export const VIRTUAL_SERVICE = 'networking.istio.io/VirtualService';
export const DESTINATION_RULE = 'networking.istio.io/DestinationRule';
export const SERVICE_ENTRY = 'networking.istio.io/ServiceEntry';
export const GATEWAY = 'networking.istio.io/Gateway';
export const HTTP_ROUTE = 'gateway.networking.k8s.io/HTTPRoute';
export const GRPC_ROUTE = 'gateway.networking.k8s.io/GRPCRoute';
export const API_GATEWAY = 'gateway.networking.k8s.io/Gateway';
export const REFERENCE_GRANT = 'gateway.networking.k8s.io/ReferenceGrant';
export const TRAFFIC_SPLIT = 'split.smi-spec.io/TrafficSplit';
export const ROUTE_GROUP = 'specs.smi-spec.io/HTTPRouteGroup';

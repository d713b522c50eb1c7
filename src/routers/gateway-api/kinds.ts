export const API_GROUP = 'gateway.networking.k8s.io';

export const HTTP_ROUTE = `${API_GROUP}/HTTPRoute`;
export const GRPC_ROUTE = `${API_GROUP}/GRPCRoute`;
export const GATEWAY = `${API_GROUP}/Gateway`;
export const REFERENCE_GRANT = `${API_GROUP}/ReferenceGrant`;

/** Linkerd's own copy of the HTTPRoute, which has the same fields. No release steps it. */
export const LINKERD_ROUTE = 'policy.linkerd.io/HTTPRoute';

import { opaqueToLinkerd } from './opaque-to-linkerd';
import { rootAsBackend } from './root-as-backend';

/** Faults that only come with a TrafficSplit. */
export const SMI = [opaqueToLinkerd, rootAsBackend];

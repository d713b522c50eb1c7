import { DESTINATION_RULE, SERVICE_ENTRY, VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { GRPC_ROUTE, HTTP_ROUTE } from '../../routers/gateway-api/kinds';
import { RELEASE } from '../../routers/shared/releases';
import { cached, ManifestSet } from '../../core/manifests';

const KINDS = [VIRTUAL_SERVICE, DESTINATION_RULE, SERVICE_ENTRY, HTTP_ROUTE, GRPC_ROUTE, RELEASE] as const;

/**
 * The objects that grow with an app's routes, and their bytes as JSON. Serializing every other kind too would slow each
 * synth.
 */
export const objectSizes = cached((manifests: ManifestSet) =>
  KINDS.flatMap((kind) => manifests.all(kind)).map(({ root }) => ({
    at: root.at('metadata', 'name'),
    bytes: Buffer.byteLength(JSON.stringify(root.value) ?? ''),
  })),
);

export const ETCD_BYTES = 1.5 * 1024 * 1024;

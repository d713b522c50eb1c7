import { renderer as gatewayApi } from '../routers/gateway-api/render';
import { renderer as istio } from '../routers/istio/render';
import { renderer as smi } from '../routers/smi/render';
import { MeshConfig } from '../routers/traffic/model';
import { Dialect, Renderer } from '../routers/traffic/renderer';

const RENDERERS = { istio, 'gateway-api': gatewayApi, smi };

/** Every API that routes can be written in. */
export const DIALECTS: readonly Dialect[] = Object.values(RENDERERS).flatMap(({ dialects }) => dialects);

const NO_MESH: Renderer = {
  dialects: [{ name: 'Mesh.none()', features: [] }],
  appProtocol: gatewayApi.appProtocol,
  expectedObjects: () => [],
  renderService: () => [],
  renderTable: () => [],
};

export function rendererOf({ kind }: MeshConfig): Renderer {
  return kind === 'none' ? NO_MESH : RENDERERS[kind];
}

import { gatewayApi } from '../routers/gateway-api/render';
import { istio } from '../routers/istio/render';
import { MeshConfig } from './model';
import { Renderer } from './renderer';
import { smi } from '../routers/smi/render';

export const RENDERERS = {
  istio,
  'gateway-api': gatewayApi,
  'smi-v1alpha2': smi('v1alpha2'),
  'smi-v1alpha3': smi('v1alpha3'),
  'smi-v1alpha4': smi('v1alpha4'),
} satisfies Record<string, Renderer>;

/** It writes no route, and so has no place among the meshes that a feature could be found in. */
const NO_MESH: Renderer = {
  name: 'Mesh.none()',
  features: [],
  appProtocol: gatewayApi.appProtocol,
  foresee: () => [],
  renderService: () => [],
  renderTable: () => [],
};

export function rendererOf({ kind, smiVersion = 'v1alpha2' }: MeshConfig, renderers = RENDERERS): Renderer {
  if (kind === 'none') return NO_MESH;
  return renderers[kind === 'smi' ? (`smi-${smiVersion}` as const) : kind];
}

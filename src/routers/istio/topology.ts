/** istiod adds these labels to every endpoint, whatever its pod has. */
export function isTopologyLabel(key: string): boolean {
  return /^(topology\.(istio|kubernetes)\.io\/|kubernetes\.io\/hostname$)/.test(key);
}

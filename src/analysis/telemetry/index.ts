import type { TrafficQuery } from '../queries';
import type { TelemetryName } from '../spec';
import { istioSidecars, istioWaypoints } from './istio';
import { linkerd } from './linkerd';
import { type Telemetry, withLabel } from './telemetry';

const BY_NAME: Record<TelemetryName, Telemetry> = {
  IstioSidecar: istioSidecars,
  IstioWaypoint: istioWaypoints,
  Linkerd: linkerd,
};

export function telemetryNamed(name: TelemetryName = 'IstioSidecar'): Telemetry {
  return BY_NAME[name];
}

/** A query for a person, which shows the canary's requests beside the stable revision's. */
export function queryFor(query: TrafficQuery, of: 'responses' | 'latencies' = 'responses'): string {
  const { namespace, canaryService, stableService } = query;
  const { requests, latencies, outcomeLabels } = telemetryNamed(query.telemetry);
  const [select, labels] = of === 'responses' ? [requests, outcomeLabels] : [latencies, ['le']];
  return Object.entries({ canary: canaryService, stable: stableService })
    .map(([revision, service]) =>
      withLabel(`sum by (${labels}) (rate(${select(namespace, service)}[2m]))`, 'revision', revision),
    )
    .join(' or ');
}

// The data planes whose metrics the built-in checks can read. A new one is a file here and a line in `BY_NAME`.
import { istioSidecars, istioWaypoints } from './istio';
import { linkerd } from './linkerd';
import { type Telemetry, withLabel } from './telemetry';

const BY_NAME = { IstioSidecar: istioSidecars, IstioWaypoint: istioWaypoints, Linkerd: linkerd };

export type TelemetryName = keyof typeof BY_NAME;
export const TELEMETRIES = Object.keys(BY_NAME) as TelemetryName[];

/** A release's two Services, and whose metrics count their requests. */
export interface ServicePair {
  readonly telemetry?: TelemetryName;
  readonly namespace: string;
  readonly stableService: string;
  readonly canaryService: string;
}

export function telemetryNamed(name: TelemetryName = 'IstioSidecar'): Telemetry {
  return BY_NAME[name];
}

/** A query for a person, which shows the canary's requests beside the stable revision's. */
export function queryFor(query: ServicePair, of: 'responses' | 'latencies' = 'responses'): string {
  const { namespace, canaryService, stableService } = query;
  const { requests, latencies, outcomeLabels } = telemetryNamed(query.telemetry);
  const [select, labels] = of === 'responses' ? [requests, outcomeLabels] : [latencies, ['le']];
  return Object.entries({ canary: canaryService, stable: stableService })
    .map(([revision, service]) =>
      withLabel(`sum by (${labels}) (rate(${select(namespace, service)}[2m]))`, 'revision', revision),
    )
    .join(' or ');
}

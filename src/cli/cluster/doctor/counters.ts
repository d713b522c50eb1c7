// Whether a Prometheus has the app's own counters, with the labels that tell one revision's pods from the other's.
import type { CheckSpec } from '../../../analysis/checks';
import { counterSelector, POD_NAMINGS } from '../../../analysis/telemetry/pods';
import { podPrefix, PROMQL } from '../../../analysis/variables';
import { objectKey } from '../../../kube/resources';
import { replicaSetName } from '../../../release/template';
import { type Diagnosis, ok, unknown, warning } from './diagnosis';
import type { DiagnosedRelease } from './facts';
import type { HasSeries } from './series';

const SCRAPE =
  'Have Prometheus scrape each pod, as podMonitor does, with the labels namespace and pod, and give the pods work.';

export interface CounterCheck {
  readonly release: DiagnosedRelease;
  readonly check: CheckSpec;
}

/** Only a warning, since a counter may not exist before the first event, and the next revision may bring it. */
export async function examineCounters(
  has: HasSeries,
  name: string,
  { release, check }: CounterCheck,
): Promise<Diagnosis[]> {
  const { namespace, spec, status } = release;
  const good = check.counters?.good;
  if (!good) return [];
  const subject = `${objectKey(release)} for check ${JSON.stringify(check.name)}`;
  if (!status.stable || release.pods?.length === 0) {
    return [unknown(`No pod could report the counters of ${subject}.`, 'Ask again once one runs.')];
  }
  const pods = PROMQL.pods(podPrefix(replicaSetName(spec.target.deployment, status.stable.revision)));
  const selectors = POD_NAMINGS.map(({ matchers }) => counterSelector(good, matchers(namespace, pods)));
  return (await has(selectors.join(' or ')))
    ? [ok(`${name} has the counters of ${subject}.`)]
    : [warning(`${name} has no ${good.metric} from the stable pods of ${subject}.`, SCRAPE)];
}

import { reasonGiven } from './acknowledgement';
import { byCluster, mergeFindings } from './clusters';
import { Finding } from '../core/findings';
import { GATEWAY_API } from '../routers/gateway-api/rules';
import { IGNORED } from '../routers/istio/rules/ignored';
import { KUBERNETES } from './kubernetes';
import { ManifestSet, Source } from '../core/manifests';
import { REJECTED } from '../routers/istio/rules/rejected';
import { ROUTING } from './routing';
import { Rule } from './rule';
import { SMI } from '../routers/smi/rules';

export const RULES: readonly Rule[] = [...REJECTED, ...IGNORED, ...GATEWAY_API, ...SMI, ...ROUTING, ...KUBERNETES];

export interface CheckOptions {
  /** Also report what is merely untidy, and objects that no release touches. A synth does not. */
  readonly thorough?: boolean;
}

/** Runs every rule, once for each cluster. */
export function checkManifests(sources: readonly Source[], { thorough }: CheckOptions = {}): Finding[] {
  return mergeFindings(
    new Map(
      [...byCluster(sources)].map(([cluster, applied]) => [
        cluster,
        findingsIn(new ManifestSet(applied, { thorough })),
      ]),
    ),
  );
}

/** Runs every rule over what one cluster gets. */
export function findingsIn(manifests: ManifestSet): Finding[] {
  return RULES.flatMap(({ id, severity, check }) =>
    [...check(manifests)].map(({ at: { entry, path, value }, message, fix }) => ({
      id,
      severity,
      place: entry.place,
      object: `${entry.kind}/${entry.name}`,
      field: path,
      value,
      message,
      fix,
      acknowledged: reasonGiven(entry, id),
    })),
  );
}

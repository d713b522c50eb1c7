// Checks that are valid, but cannot measure what their author meant.
import { CheckSpec } from '../analysis/checks';
import { telemetryNamed } from '../analysis/telemetry';
import { POD_PREFIX_LENGTH, tightened, variablesIn } from '../analysis/variables';
import { quote } from '../core/findings';
import { ReleaseSpec } from '../release/api/spec';
import { Report } from '../routers/traffic/problems';

const REVISION_LENGTH = 10;
/** With fewer characters of the revision in their names, the pods of one release in 256 look like the stable ones. */
const DISTINCT_LENGTH = 3;
/** What goes on after the revision tells a pattern for pods from the name of their ReplicaSet, which is not cut. */
const BUILT_BY_HAND = /\{\{deployment\}\}-\{\{(canary|stable)Revision\}\}[-.[(\\]/;
const BY_LABEL = 'select the pods by their label pod-template-hash and {{ canaryRevision }}, or shorten the name';

export function reportUnmeasurable({ checks, telemetry, target }: ReleaseSpec, report: Report): void {
  for (const check of checks) {
    reportLatencyLimit(check, telemetryNamed(telemetry).latencyBounds, report);
    reportPodPattern(check, target.deployment, report);
  }
}

function reportLatencyLimit({ name, latency }: CheckSpec, bounds: readonly number[], report: Report): void {
  // A limit that is not a whole number above zero is an error already.
  if (!latency || !Number.isInteger(latency.maxMillis) || bounds.includes(latency.maxMillis)) return;
  const { maxMillis } = latency;
  const below = bounds.filter((bound) => bound < maxMillis).pop();
  const above = bounds.find((bound) => bound > maxMillis);
  if (below === undefined) return;
  const effect =
    above === undefined
      ? `is held to ${below}ms`
      : `fails only above ${above}ms, passes only within ${below}ms, and holds the release in between`;
  report(
    'latency-between-buckets',
    maxMillis,
    `the mesh's default histogram cannot show the ${maxMillis}ms of check ${quote(name)}, so it ${effect}`,
    above === undefined ? `use ${below}ms` : `use ${below}ms or ${above}ms`,
  );
}

function reportPodPattern({ name, query, json }: CheckSpec, deployment: string, report: Report): void {
  const kept = POD_PREFIX_LENGTH - `${deployment}-`.length;
  if (kept > REVISION_LENGTH) return;
  const text = query?.promql ?? json?.url ?? '';
  const cause =
    `the Deployment's name has ${deployment.length} characters, ` +
    `and Kubernetes cuts the front of a pod's name to ${POD_PREFIX_LENGTH}`;
  const check = `check ${quote(name)}`;

  const [, side] = BUILT_BY_HAND.exec(tightened(text).split(`${deployment}-{{`).join('{{deployment}}-{{')) ?? [];
  if (side) {
    report(
      'truncated-pod-name',
      text,
      `the pattern for pods in ${check} may match none: ${cause}`,
      kept < DISTINCT_LENGTH ? BY_LABEL : `use {{ ${side}Pods }} as the whole pattern`,
    );
  }
  const variable = variablesIn(text).find((each) => each === 'canaryPods' || each === 'stablePods');
  if (!variable || kept >= DISTINCT_LENGTH) return;
  if (kept > 0) {
    report(
      'truncated-pod-name',
      text,
      `{{ ${variable} }} in ${check} may match both revisions: ${cause}, ` +
        `which leaves only ${kept} of the revision's characters`,
      BY_LABEL,
    );
  } else {
    report('invalid-release', text, `{{ ${variable} }} in ${check} would match both revisions: ${cause}`, BY_LABEL);
  }
}

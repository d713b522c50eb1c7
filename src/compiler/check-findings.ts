// Checks that are valid, but cannot measure what their author meant.
import { CheckSpec, countsRequests, customTextOf } from '../analysis/checks';
import { telemetryNamed } from '../analysis/telemetry';
import { namesakesAmong } from '../analysis/telemetry/traefik';
import { POD_PREFIX_LENGTH, selectsPods, tightened, variablesIn } from '../analysis/variables';
import { quote } from '../core/findings';
import { ReleaseSpec } from '../release/api/spec';
import { Port, Service } from '../routers/traffic/model';
import { isWhole, Report, ReportAt } from '../routers/traffic/problems';
import { layerOf } from '../routers/traffic/protocols';

const REVISION_LENGTH = 10;
/** With fewer characters of the revision in their names, the pods of one release in 256 look like the stable ones. */
const DISTINCT_LENGTH = 3;
/** What goes on after the revision tells a pattern for pods from the name of their ReplicaSet, which is not cut. */
const BUILT_BY_HAND = /\{\{deployment\}\}-\{\{(canary|stable)Revision\}\}[-.[(\\]/;
const BY_LABEL = 'select the pods by their label pod-template-hash and {{ canaryRevision }}, or shorten the name';

export function reportUnmeasurable(spec: ReleaseSpec, ports: readonly Port[], report: Report): void {
  const { checks, telemetry, target } = spec;
  reportUnseenGrpc(spec, ports, report);
  reportPodsNamedAlike(spec, report);
  for (const check of checks) {
    reportLatencyLimit(check, telemetryNamed(telemetry).latencyBounds, report);
    reportSameCounters(check, report);
    reportPodPattern(check, target.deployment, report);
  }
}

export function reportSharedSeries(services: readonly Service[], reportAt: ReportAt): void {
  const counted = services
    .filter(({ mesh }) => mesh.telemetry === 'Traefik' && !mesh.ownSeries)
    .flatMap(({ owner, namespace = '', name, release }) =>
      (release?.target.canaryService ? [name, release.target.canaryService] : [name]).map((service) => ({
        owner,
        namespace,
        service,
      })),
    );
  for (const { subject, message } of namesakesAmong(counted)) {
    reportAt(subject.owner)('invalid-name', subject.service, message, 'rename one of them');
  }
}

function reportUnseenGrpc({ checks, telemetry }: ReleaseSpec, ports: readonly Port[], report: Report): void {
  const { unseenInGrpc } = telemetryNamed(telemetry);
  const judged = ports.filter(({ role, protocol }) => role === 'split' && layerOf(protocol) === 'http');
  if (!unseenInGrpc || !checks.some(countsRequests)) return;
  if (judged.some(({ protocol }) => protocol !== 'grpc' && protocol !== 'grpc-web')) return;
  if (checks.some((check) => (check.counters ?? customTextOf(check)) !== undefined && !check.advisory)) return;
  report(
    'unjudged-release',
    judged.map(({ name }) => name),
    `a revision whose calls all fail can be promoted: the service has only gRPC to judge, and ${unseenInGrpc}`,
    "set the mesh's metrics to MeshMetrics.OPEN_TELEMETRY, or add a Check.counters on the app's own count of calls",
  );
}

function reportPodsNamedAlike({ checks, telemetry, target }: ReleaseSpec, report: Report): void {
  const { byPod } = telemetryNamed(telemetry);
  const longest = POD_PREFIX_LENGTH - DISTINCT_LENGTH - 1;
  if (target.deployment.length <= longest) return;
  if (!checks.some((check) => check.counters ?? (byPod && countsRequests(check)))) return;
  report(
    'invalid-release',
    target.deployment,
    "the app's own series tell the revisions apart by their pods' names, which Kubernetes cuts to " +
      `${POD_PREFIX_LENGTH} characters, and the Deployment's name takes ${target.deployment.length} of them`,
    `shorten it to ${longest}`,
  );
}

/** A `good` counter that counts everything would make a canary that fails all of its work look half good. */
function reportSameCounters({ name, counters }: CheckSpec, report: Report): void {
  if (!counters || counters.good.metric !== counters.bad.metric) return;
  const { labels: good = [] } = counters.good;
  const { labels: bad = [] } = counters.bad;
  const apart = good.some((a) =>
    bad.some((b) => a.name === b.name && (a.value === b.value ? a.except !== b.except : !a.except && !b.except)),
  );
  if (apart) return;
  report(
    'invalid-release',
    counters,
    `check ${quote(name)} could count a series of ${quote(counters.good.metric)} as both good and bad`,
    'give the two different values of one label, or give one of them the labels of the other as exceptLabels',
  );
}

function reportLatencyLimit({ name, latency }: CheckSpec, bounds: readonly number[], report: Report): void {
  // A limit that is not a whole number above zero is an error already.
  if (!latency || !isWhole(latency.maxMillis, 1, Infinity) || bounds.includes(latency.maxMillis)) return;
  const { maxMillis } = latency;
  const below = bounds.filter((bound) => bound < maxMillis).pop();
  const above = bounds.find((bound) => bound > maxMillis);
  const fails = above === undefined ? 'never fails' : `fails only above ${above}ms`;
  const passes = below === undefined ? 'hardly ever passes' : `passes only within ${below}ms`;
  const limits = [below, above].flatMap((bound) => (bound === undefined ? [] : `${bound}ms`));
  report(
    'latency-between-buckets',
    maxMillis,
    `the mesh's default histogram cannot show the ${maxMillis}ms of check ${quote(name)}, ` +
      `so it ${fails}, ${passes}, and holds the release in between`,
    `use ${limits.join(' or ')}`,
  );
}

function reportPodPattern(spec: CheckSpec, deployment: string, report: Report): void {
  const kept = POD_PREFIX_LENGTH - `${deployment}-`.length;
  if (kept > REVISION_LENGTH) return;
  const text = customTextOf(spec) ?? '';
  const cause =
    `the Deployment's name has ${deployment.length} characters, ` +
    `and Kubernetes cuts the front of a pod's name to ${POD_PREFIX_LENGTH}`;
  const check = `check ${quote(spec.name)}`;

  const [, side] = BUILT_BY_HAND.exec(tightened(text).split(`${deployment}-{{`).join('{{deployment}}-{{')) ?? [];
  if (side) {
    report(
      'truncated-pod-name',
      text,
      `the pattern for pods in ${check} may match none: ${cause}`,
      kept < DISTINCT_LENGTH ? BY_LABEL : `use {{ ${side}Pods }} as the whole pattern`,
    );
  }
  const variable = variablesIn(text).find(selectsPods);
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

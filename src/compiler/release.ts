// What the releases of services and of workers share: most of the spec, and the changes to the Deployment.
import { CheckSpec, withRestarts } from '../analysis/checks';
import { quote } from '../core/findings';
import { GroupSpec } from '../release/api/group';
import { GROUP_ANNOTATION, POLICY_LABEL } from '../release/api/names';
import { ReleaseSpec, SPEC_DEFAULTS, specProblems } from '../release/api/spec';
import { digest, isLabelValue } from '../routers/traffic/names';
import { Report } from '../routers/traffic/problems';
import { DeploymentManifest, ReleaseIntent } from './intent';

/** The largest int32, which Kubernetes and Flux both read as "no deadline". */
export const NO_DEADLINE = 2 ** 31 - 1;

/** The fields that a service and a worker each work out in their own way. */
type OwnFields = Pick<
  ReleaseSpec,
  'target' | 'steps' | 'splitBy' | 'withinMaxSurge' | 'checks' | 'telemetry' | 'probes' | 'bakeSeconds'
>;

export function releaseSpec(
  release: ReleaseIntent,
  deployment: DeploymentManifest | undefined,
  own: OwnFields,
  report: Report,
): ReleaseSpec {
  const spec: ReleaseSpec = {
    ...own,
    templateHash: digest(deployment?.spec?.template ?? {}),
    guardrails: release.guardrails,
    hooks: release.hooks,
    alerts: release.alerts,
    metricsSource: release.metricsSource,
    minRequests: release.minRequests ?? SPEC_DEFAULTS.minRequests,
    evidenceDeadlineSeconds: release.evidenceDeadlineSeconds ?? SPEC_DEFAULTS.evidenceDeadlineSeconds,
    onEvidenceDeadline: release.onEvidenceDeadline ?? SPEC_DEFAULTS.onEvidenceDeadline,
    progressDeadlineSeconds: release.progressDeadlineSeconds ?? SPEC_DEFAULTS.progressDeadlineSeconds,
    settleSeconds: release.settleSeconds ?? SPEC_DEFAULTS.settleSeconds,
    rollbackWindow: release.rollbackWindow,
    keepRejectedPodSeconds: secondsToKeepPod(release, own, report),
    skipAnalysis: release.skipAnalysis,
    suspend: release.suspend,
    pausedBy: release.admissionPolicy ? 'AdmissionPolicy' : undefined,
    group: release.group,
  };
  const { controllerClass } = release;
  if (controllerClass !== undefined && !(controllerClass && isLabelValue(controllerClass))) {
    report(
      'invalid-name',
      controllerClass,
      `${quote(controllerClass)} cannot name a controller`,
      'use 1 to 63 letters, digits and inner hyphens, underscores or dots',
    );
  }
  for (const message of specProblems(spec)) {
    report('invalid-release', spec, message, 'change it in the props or in MeshDefaults');
  }
  return spec;
}

function secondsToKeepPod(release: ReleaseIntent, { splitBy }: OwnFields, report: Report): number | undefined {
  const seconds = release.keepRejectedPodSeconds || undefined;
  if (!seconds || splitBy !== 'Pods') return seconds;
  if (release.stated.keepRejectedPod) {
    report(
      'invalid-release',
      seconds,
      'a rejected pod cannot be kept where weights are shares of the pods: it would go on taking work, from a queue ' +
        'or over its open connections',
      'leave keepRejectedPod out',
    );
  }
  return undefined;
}

/** A paused Deployment scales its ReplicaSet but starts no new one, which leaves that to the controller. */
export function holdDeployment(written: DeploymentManifest, { pausedBy, group }: ReleaseSpec): DeploymentManifest {
  const deployment = group ? markedWith(group, written) : written;
  if (pausedBy !== 'AdmissionPolicy') {
    return { ...deployment, spec: { ...deployment.spec, paused: true, progressDeadlineSeconds: NO_DEADLINE } };
  }
  const { paused: _paused, ...spec } = deployment.spec ?? {};
  const metadata = { ...deployment.metadata, labels: { ...deployment.metadata?.labels, [POLICY_LABEL]: 'true' } };
  return { ...deployment, metadata, spec: { ...spec, progressDeadlineSeconds: NO_DEADLINE } };
}

/** The mark says which commit the pod template belongs to. It lies outside the template, so it starts no release. */
function markedWith({ name, revision }: GroupSpec, deployment: DeploymentManifest): DeploymentManifest {
  const annotations = { ...deployment.metadata?.annotations, [GROUP_ANNOTATION]: `${name}/${revision}` };
  return { ...deployment, metadata: { ...deployment.metadata, annotations } };
}

/** The checks that can measure. The one on restarts comes with any other, so it stays when the others go. */
export function checksThat(checks: readonly CheckSpec[], canMeasure: (check: CheckSpec) => boolean): CheckSpec[] {
  const kept = checks.filter(canMeasure);
  return kept.some(({ advisory }) => !advisory) || kept.length === checks.length
    ? kept
    : withRestarts(checks).filter(canMeasure);
}

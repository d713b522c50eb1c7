// What must hold before a release may act: a valid spec, and a Deployment and Services that are fit and its own.
import { specProblems } from './api/spec';
import type { Cause } from './api/status';
import type { ReleaseContext } from './context';
import type { ServiceView } from './observed';
import { selects } from './selectors';

export interface FailedPrecondition extends Cause {
  /** Set where an apply in progress could explain it: when that apply would have begun, in epoch milliseconds. */
  readonly since?: number;
}

/** How long the rest of a commit is waited for before its absence is reported. */
export const APPLY_GRACE_MILLIS = 30_000;

/** Why this release may not act on its target, if there is a reason. */
export function failedPrecondition(context: ReleaseContext): FailedPrecondition | undefined {
  const { spec, observed, target, deployment } = context;
  const problems = specProblems(spec);
  if (problems.length > 0) return { reason: 'InvalidSpec', message: `The spec is invalid: ${listed(problems)}.` };
  if (observed.claimedBy) return claimed(observed.claimedBy);

  const name = `Deployment ${target.deployment}`;
  if (!deployment) {
    return { reason: 'DeploymentMissing', message: `${name} does not exist.`, since: observed.release.createdAt };
  }
  if (!deployment.paused && !mayBeResumed(context)) {
    const fix =
      spec.pausedBy === 'AdmissionPolicy'
        ? "Unless someone resumed it, the controller's admission policy is missing"
        : 'Apply its manifest again';
    return {
      reason: 'DeploymentResumed',
      message: `${name} is not paused, so Kubernetes rolls it out unjudged. ${fix}.`,
    };
  }
  if (Object.keys(deployment.selector.matchLabels ?? {}).length === 0) {
    return { reason: 'UnsupportedDeployment', message: `${name} needs matchLabels in its selector.` };
  }
  if (deployment.revisionHistoryLimit === 0) {
    return {
      reason: 'UnsupportedDeployment',
      message: `${name} needs a revisionHistoryLimit above 0, or it cannot scale up from zero.`,
    };
  }
  return (
    failedServicePrecondition(context, target.stableService, context.stableService) ??
    failedServicePrecondition(context, target.canaryService, context.canaryService)
  );
}

/** The list is cut short, because a status that is too large cannot be stored. */
function listed(problems: readonly string[]): string {
  const shown = problems.slice(0, 5).map((problem) => (problem.length > 300 ? `${problem.slice(0, 300)}...` : problem));
  if (problems.length > shown.length) shown.push(`and ${problems.length - shown.length} more`);
  return shown.join('; ');
}

/** Under an admission policy a Deployment is not paused while its pods are those that it asks for. */
function mayBeResumed({ spec, state, deployment, owned }: ReleaseContext): boolean {
  if (spec.pausedBy !== 'AdmissionPolicy' || state.attempt) return false;
  return owned.every((set) => set.replicas === 0 || set.fingerprint === deployment?.fingerprint);
}

function failedServicePrecondition(
  { deployment, state, observed }: ReleaseContext,
  name?: string,
  service?: ServiceView,
): FailedPrecondition | undefined {
  if (!name) return undefined;
  if (!service) {
    return { reason: 'ServiceMissing', message: `Service ${name} does not exist.`, since: observed.release.createdAt };
  }
  if (service.fencedBy && service.fencedBy !== observed.release.name) return claimed(service.fencedBy);
  const revisions = [deployment?.podLabels, state.stable?.podLabels];
  if (revisions.some((labels) => labels && selects(service.selector, labels))) return undefined;
  const message = `Service ${name} does not select the pods of Deployment ${deployment?.name}.`;
  return { reason: 'ServiceMismatch', message, since: service.lastEdit?.at };
}

function claimed(by: string): FailedPrecondition {
  return {
    reason: 'TargetClaimed',
    message: `CanaryRelease ${by} already acts on this Deployment or its Services. Delete one of the two.`,
  };
}

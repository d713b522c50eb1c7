import type { DeploymentView, ServiceView } from './observed';
import { matches, selects } from './selectors';
import type { ReleaseStatus } from './api/status';

/** A release, with those of the objects that it names that exist. */
export interface Claim {
  readonly name: string;
  readonly createdAt: number;
  readonly status: ReleaseStatus;
  readonly deployment?: DeploymentView;
  readonly services: readonly ServiceView[];
}

/** Of releases that name the same objects, the one that has been acting on them keeps them, and otherwise the older. */
export function precedes(a: Claim, b: Claim): boolean {
  const standing = standingOf(a);
  return (
    standing !== Standing.NONE &&
    (standing - standingOf(b) || a.createdAt - b.createdAt || (a.name < b.name ? -1 : 0)) < 0
  );
}

enum Standing {
  FENCING,
  ACTING,
  NAMING,
  NONE,
}

/** The cluster's word counts for more than a status, which may be forged or speak of an earlier target. */
function standingOf({ name, status: { stable, attempt }, deployment, services }: Claim): Standing {
  const fences = (service: ServiceView) => service.fencedBy === name;
  const fits = (service: ServiceView) =>
    fences(service) || (deployment && selects(service.selector, deployment.podLabels));
  if (!services.every(fits)) return Standing.NONE;
  if (services.some(fences)) return Standing.FENCING;
  if (!deployment) return Standing.NONE;
  return attempt || (stable && matches(deployment.selector, stable.podLabels)) ? Standing.ACTING : Standing.NAMING;
}

// Which of two releases keeps the Deployment or the Services that both name.
import type { ReleaseStatus } from './api/status';
import type { DeploymentView, ServiceView } from './observed';
import { matches, selects } from './selectors';

/** A release, with those of the objects that it names that exist. */
export interface Claim {
  readonly name: string;
  readonly createdAt: number;
  readonly status: ReleaseStatus;
  readonly deployment?: DeploymentView;
  readonly services: readonly ServiceView[];
}

/** How good a claim is, the best first. */
enum Rank {
  /** The release has fenced one of the Services. */
  FENCING,
  /** Its status shows that it has been acting on the Deployment. */
  ACTING,
  /** Its spec names the objects, and they belong together. */
  NAMING,
  NONE,
}

/** The release that has been acting on the objects keeps them, and otherwise the older one. */
export function precedes(a: Claim, b: Claim): boolean {
  const rankA = rankOf(a);
  const rankB = rankOf(b);
  if (rankA === Rank.NONE) return false;
  if (rankA !== rankB) return rankA < rankB;
  if (a.createdAt !== b.createdAt) return a.createdAt < b.createdAt;
  return a.name < b.name;
}

/** The Services and the Deployment count for more than a status, which may be forged or speak of an earlier target. */
function rankOf({ name, status, deployment, services }: Claim): Rank {
  const isFenced = (service: ServiceView) => service.fencedBy === name;
  const selectsPods = (service: ServiceView) => deployment && selects(service.selector, deployment.podLabels);
  if (!services.every((service) => isFenced(service) || selectsPods(service))) return Rank.NONE;
  if (services.some(isFenced)) return Rank.FENCING;
  if (!deployment) return Rank.NONE;
  if (status.attempt) return Rank.ACTING;
  return status.stable && matches(deployment.selector, status.stable.podLabels) ? Rank.ACTING : Rank.NAMING;
}

import { Severity } from '../core/findings';
import { Field, ManifestSet } from '../core/manifests';

export interface Violation {
  readonly at: Field;
  readonly message: string;
  readonly fix: string;
}

/** A pure check over plain manifests. */
export interface Rule {
  readonly id: string;
  readonly severity: Severity;
  /** Set where istiod's webhook refuses the object, so that acknowledging the finding cannot help. */
  readonly rejectedByIstio?: true;
  check(manifests: ManifestSet): Iterable<Violation>;
}

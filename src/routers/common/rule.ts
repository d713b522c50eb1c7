// What a rule is, and how a manifest acknowledges what one finds.
import type { Severity } from '../../core/findings';
import type { Entry, Field, ManifestSet } from '../../core/manifests';
import { GROUP } from '../../release/api/names';

export interface Violation {
  readonly at: Field;
  readonly message: string;
  readonly fix: string;
}

/** A pure check over plain manifests. Where routes of several APIs can have one fault, their rules share its id. */
export interface Rule {
  readonly id: string;
  readonly severity: Severity;
  /** Set where istiod's webhook refuses the object, so that acknowledging the finding cannot help. */
  readonly rejectedByIstio?: true;
  check(manifests: ManifestSet): Iterable<Violation>;
}

/** The annotation by which a manifest acknowledges a finding. Its value is the reason. */
export const acknowledgement = (id: string): string => `acknowledge.${GROUP}/${id}`;

export function reasonGiven({ root }: Entry, id: string): string | undefined {
  return root.at('metadata', 'annotations', acknowledgement(id)).text?.trim() || undefined;
}

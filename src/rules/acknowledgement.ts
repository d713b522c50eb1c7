import { GROUP } from '../release/api/names';
import { Entry } from '../core/manifests';

/** The annotation by which a manifest acknowledges a finding. Its value is the reason. */
export const acknowledgement = (id: string): string => `acknowledge.${GROUP}/${id}`;

export function reasonGiven({ root }: Entry, id: string): string | undefined {
  return root.at('metadata', 'annotations', acknowledgement(id)).text?.trim() || undefined;
}

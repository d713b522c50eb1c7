// Tells which rules of a VirtualService are the lanes of a group's member. A TCP rule can carry neither a name nor a
// header, so an annotation lists the members, and a lane is any rule that only one of them can match.
import { cached, type Entry, type Field } from '../../core/manifests';
import { LANES_ANNOTATION, REVISION_LABEL } from '../../release/api/names';
import type { Labels, Lane } from '../../release/observed';
import type { LaneCaller } from '../common/route';

/** The part of a match that says which proxies get it. */
interface IstioSource {
  readonly sourceNamespace?: string;
  readonly sourceLabels?: Labels;
}

/** Safe on an annotation of any content. */
export const laneCallers = cached((entry: Entry): LaneCaller[] => {
  const { text } = entry.root.at('metadata', 'annotations', LANES_ANNOTATION);
  if (!text) return [];
  try {
    return (JSON.parse(text) as LaneCaller[]).filter(({ labels }) => Object.keys(labels).length > 0);
  } catch {
    return [];
  }
});

export function laneOf(entry: Entry, matches: readonly (IstioSource & { at: Field })[]): Lane | undefined {
  const caller = laneCallers(entry).find((some) => matches.length > 0 && matches.every((one) => isOnlyFor(some, one)));
  if (!caller) return undefined;
  const key = `${caller.namespace ?? entry.namespace}/${caller.name}`;
  const stamps = matches
    .flatMap(({ at }) => at.at('sourceLabels').pick(REVISION_LABEL))
    .map(({ pointer, asText }) => ({ path: pointer, text: asText }));
  return stamps.length > 0 ? { caller: key, side: 'canary', stamps } : { caller: key, side: 'stable' };
}

export function isOnlyFor({ namespace, labels }: LaneCaller, { sourceNamespace, sourceLabels }: IstioSource): boolean {
  return (
    (namespace === undefined || namespace === sourceNamespace) &&
    Object.entries(labels).every(([key, value]) => sourceLabels?.[key] === value)
  );
}

// The rows of a route that only one member of a group takes. Each rule has two: one for the pods of the revision that
// is stamped into it, and one for the member's other pods. While their lane is shut, both follow the weight.
import type { Destination, Lane } from './observed';
import type { Pair, RouteEdit, Share } from './pairs';

/** The stamp that manifests hold. No pod has it, since a revision's name has no vowels. */
export const NO_REVISION = 'none';

/** What the canary gets of the requests in a row. An open lane overrules testers and cookies, and is not mirrored. */
export function shareInLane(lane: Pick<Lane, 'caller' | 'side'> | undefined, share: Share): Share {
  if (!lane || share.lanes?.[lane.caller] === undefined) return share;
  return { weight: lane.side === 'canary' ? 100 : 0 };
}

/** The edits that make a row match the caller's canary pods, or no pod once nothing needs it. */
export function stampLane({ canary }: Pair, splits: readonly (readonly Destination[])[], share: Share): RouteEdit[] {
  const { caller, stamps = [] } = canary.lane ?? {};
  const revision = caller && share.lanes?.[caller];
  const wrong = stamps.filter(({ text }) => text !== (revision ?? NO_REVISION));
  if (wrong.length === 0 || (!revision && leadsToOtherCanary(canary, splits))) return [];
  return wrong.map(({ path }) => ({ path, value: revision ?? NO_REVISION, raises: false }));
}

/** A rule that divides its requests among members has one stamp for all. The last release to leave it takes it off. */
function leadsToOtherCanary(own: Destination, splits: readonly (readonly Destination[])[]): boolean {
  const rule = splits.find((split) => split.includes(own)) ?? [];
  return rule.some(({ service, weight }) => service !== own.service && service.endsWith('-canary') && weight > 0);
}

/** By caller, the revision whose lane is open in every one of these pairs that has a row for that caller. */
export function openLanes(pairs: readonly Pair[]): Record<string, string> {
  const stamped = pairs.flatMap(({ canary: { lane } }) =>
    lane?.stamps?.length ? [[lane.caller, lane.stamps[0].text] as const] : [],
  );
  const isOpen = (caller: string, revision: string) =>
    revision !== NO_REVISION && pairs.every((pair) => pair.canary.lane?.caller !== caller || keepsTo(pair, revision));
  return Object.fromEntries([...new Map(stamped)].filter(([caller, revision]) => isOpen(caller, revision)));
}

function keepsTo({ idle, stable, canary }: Pair, revision: string): boolean {
  const { side, stamps = [] } = canary.lane ?? {};
  if (side === 'stable') return canary.weight === 0;
  return stable.weight + (idle?.weight ?? 0) === 0 && stamps.every(({ text }) => text === revision);
}

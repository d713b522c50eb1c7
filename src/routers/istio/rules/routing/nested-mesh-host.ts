import { quote } from '../../../../core/findings';
import { type Field, groupBy } from '../../../../core/manifests';
import type { Rule, Violation } from '../../../common/rule';
import { meshHosts } from '../../virtual-services';
import { shareProxies } from '../../visibility';

export const nestedMeshHost: Rule = {
  id: 'nested-mesh-host',
  severity: 'warning',
  check(manifests) {
    if (!manifests.thorough) return [];
    const byName = groupBy(meshHosts(manifests), ({ text = '' }) => text);
    const overlaps = new Map<Field, Field>();
    for (const narrow of meshHosts(manifests)) {
      const wide = wildcardsOver(narrow.text ?? '')
        .flatMap((wildcard) => byName.get(wildcard) ?? [])
        .find(({ entry }) => shareProxies(entry, narrow.entry));
      if (!wide) continue;
      if (!overlaps.has(narrow)) overlaps.set(narrow, wide);
      if (!overlaps.has(wide)) overlaps.set(wide, narrow);
    }
    return [...overlaps].map(([at, other]) => violation(at, other));
  },
};

/** Every other wildcard that covers a host, the closest first. */
function wildcardsOver(host: string): string[] {
  return Array.from(host.slice(0, 255), (_, i) => `*${host.slice(i)}`).filter((wildcard) => wildcard !== host);
}

function violation(at: Field, other: Field): Violation {
  return {
    at,
    message:
      `host ${quote(at.value)} overlaps ${quote(other.value)} of ${other.entry.place}, ` +
      "and a sidecar reads only the more exact one's rules",
    fix: 'repeat there whatever both need',
  };
}

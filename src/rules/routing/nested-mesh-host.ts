import { quote } from '../../core/findings';
import { VIRTUAL_SERVICE } from '../../routers/istio/kinds';
import { Field, groupBy } from '../../core/manifests';
import { Rule } from '../rule';
import { isMeshBound, shareProxies } from '../views/routes';

export const nestedMeshHost: Rule = {
  id: 'nested-mesh-host',
  severity: 'warning',
  *check(manifests) {
    if (!manifests.thorough) return;
    const hosts = manifests
      .all(VIRTUAL_SERVICE)
      .filter(isMeshBound)
      .flatMap(({ spec }) => spec.at('hosts').items);
    const byName = groupBy(hosts, ({ text = '' }) => text);
    const reported = new Set<Field>();
    for (const narrow of hosts) {
      const { text = '' } = narrow;
      const wildcards = Array.from(text.slice(0, 255), (_, i) => `*${text.slice(i)}`).filter(
        (wildcard) => wildcard !== text,
      );
      const wide = wildcards
        .flatMap((wildcard) => byName.get(wildcard) ?? [])
        .find(({ entry }) => shareProxies(entry, narrow.entry));
      if (!wide) continue;
      for (const [at, other] of [
        [narrow, wide],
        [wide, narrow],
      ]) {
        if (reported.has(at)) continue;
        reported.add(at);
        yield {
          at,
          message: `host ${quote(at.value)} overlaps ${quote(other.value)} of ${other.entry.place}, and a sidecar reads only the more exact one's rules`,
          fix: 'repeat there whatever both need',
        };
      }
    }
  },
};

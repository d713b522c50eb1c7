// The matches of an HTTPRoute or a GRPCRoute that no request can reach. Where it is unsure, one match does not cover
// another.
import { describeField } from '../../core/findings';
import { literalStart, matchesWhole } from '../../core/re2';
import { ManifestSet } from '../../core/manifests';
import { ApiMatch, hasSegments, matchesOf, mostSpecificFirst, takesEveryPath, ValueTest } from './api-matches';
import { apiRoutes } from './api-routes';

/** The rules that have any, and whether the whole rule is lost by it on every implementation. */
export const deadApiMatches = (manifests: ManifestSet) =>
  apiRoutes(manifests).flatMap((route) => {
    const ranked = mostSpecificFirst(matchesOf(route));
    const all = ranked.flatMap((match, i) => {
      const wider = ranked.find((other, j) => j < i && other.rule !== match.rule && covers(other, match));
      if (!wider) return [];
      const certain = (wider.path?.kind === 'regex') === (match.path?.kind === 'regex');
      const why = certain ? 'has precedence' : 'has precedence on Istio, which ranks a regex below every prefix,';
      return [
        {
          at: match.at,
          rule: match.rule,
          certain,
          cause: `${describeField(wider.at.path)} ${why} and takes all that it would`,
        },
      ];
    });
    return [...new Set(all.map(({ rule }) => rule))].map((at) => {
      const dead = all.filter(({ rule }) => rule === at);
      return {
        at,
        dead,
        whole: dead.every(({ certain }) => certain) && dead.length === ranked.filter(({ rule }) => rule === at).length,
      };
    });
  });

function covers(wide: ApiMatch, narrow: ApiMatch): boolean {
  return (
    (takesEveryPath(wide) || (wide.path !== undefined && testCovers(wide.path, narrow.path))) &&
    (!wide.method || wide.method === narrow.method) &&
    [...wide.headers].every(([name, test]) => testCovers(test, narrow.headers.get(name))) &&
    [...wide.query].every(([name, test]) => testCovers(test, narrow.query.get(name)))
  );
}

function testCovers(wide: ValueTest, narrow: ValueTest | undefined): boolean {
  if (!narrow) return false;
  if (wide.kind === 'segments') {
    return narrow.kind === 'regex'
      ? literalStart(narrow.value).text.startsWith(`${wide.value}/`)
      : hasSegments(narrow.value, wide.value);
  }
  if (wide.kind === 'regex' && narrow.kind === 'exact') return matchesWhole(wide.value, narrow.value);
  return wide.kind === narrow.kind && wide.value === narrow.value;
}

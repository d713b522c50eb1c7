// The VirtualServices among some manifests, and the lists of their parts that several rules go through.
import { cached, type Entry, type Field, type ManifestSet } from '../../core/manifests';
import type { Backend, Target } from '../common/route';
import { VIRTUAL_SERVICE } from './kinds';
import { type IstioMatch, type IstioRule, parseVirtualService } from './parse';

export const virtualServices = cached((manifests: ManifestSet) =>
  manifests.all(VIRTUAL_SERVICE).map(parseVirtualService),
);

export function isMeshBound(virtualService: Entry): boolean {
  return parseVirtualService(virtualService).inMesh;
}

/** The elements of `hosts` of every VirtualService that sidecars read. */
export const meshHosts = cached((manifests: ManifestSet): Field[] =>
  virtualServices(manifests).flatMap(({ entry, inMesh }) => (inMesh ? entry.spec.at('hosts').items : [])),
);

export const allRules = cached((manifests: ManifestSet) => virtualServices(manifests).flatMap(({ rules }) => rules));

/** Every element of `http`. */
export const httpRuleFields = cached((manifests: ManifestSet): Field[] =>
  allRules(manifests)
    .filter(({ layer }) => layer === 'http')
    .map(({ at }) => at),
);

/** Without the match that stands in for a rule that states none. */
export function writtenMatches({ at, matches }: IstioRule): readonly IstioMatch[] {
  return matches[0].at === at ? [] : matches;
}

export const httpMatches = cached((manifests: ManifestSet) =>
  allRules(manifests).flatMap((rule) => (rule.layer === 'http' ? writtenMatches(rule) : [])),
);

export const httpConditions = cached((manifests: ManifestSet) =>
  httpMatches(manifests).flatMap(({ conditions }) => conditions),
);

/** A rule's backends and its mirrors. */
export function destinationsOf({ backends, mirrors }: IstioRule): readonly Target[] {
  return mirrors.length > 0 ? [...backends, ...mirrors] : backends;
}

export const allDestinations = cached((manifests: ManifestSet) => allRules(manifests).flatMap(destinationsOf));

/** A lone destination takes all traffic whatever its weight. */
export function withEffectiveWeights(backends: readonly Backend[]): readonly Backend[] {
  return backends.length === 1 ? [{ ...backends[0], weight: 100 }] : backends;
}

/** The `request` and `response` of the `headers` of a rule and of its destinations. */
export function headerChangesOf({ at, backends }: IstioRule): Field[] {
  const sides: Field[] = [];
  for (const holder of [at, ...backends.map(({ item }) => item)]) {
    for (const headers of holder.pick('headers')) sides.push(...headers.pick('request', 'response'));
  }
  return sides;
}

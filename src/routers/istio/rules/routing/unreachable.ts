// The matches of a VirtualService that no request can reach: they contradict themselves, or an earlier one takes it.
import { describeField, quote } from '../../../../core/findings';
import { type DeadMatch, type DeadMatches, unreachableRules } from '../../../common/common-rules';
import { sameSubject } from '../../../common/conditions';
import { type IstioRule, LAYERS, parseVirtualService } from '../../parse';
import { virtualServices } from '../../virtual-services';
import { matchCovers, type NormalMatch, normalMatches, PathIndex } from './coverage';

export const unreachable = unreachableRules(function* (manifests) {
  for (const { rules } of virtualServices(manifests)) {
    for (const layer of LAYERS) yield* deadMatchesAmong(rules.filter((rule) => rule.layer === layer));
  }
});

function* deadMatchesAmong(rules: readonly IstioRule[]): Iterable<DeadMatches> {
  const earlier = new PathIndex();
  for (const rule of rules) {
    const dead: DeadMatch[] = [];
    for (const match of normalMatches(rule)) {
      const cause = contradiction(match) ?? shadow(match, earlier.candidates(match));
      if (cause) dead.push({ at: match.at, cause });
      else if (endsSearch(rule)) earlier.add(match);
    }
    if (dead.length === 0 || isEmpty(rule)) continue;
    const whole = dead.length === rule.matches.length && !isSpareFallback(rule, earlier);
    yield { rule: rule.at, matches: dead, whole };
  }
}

/** An empty rule is reported as malformed, and nothing more is said of it. */
function isEmpty({ at, backends }: IstioRule): boolean {
  return backends.length === 0 && at.members.length === 0;
}

/** What a delegate does not match falls through to the later rules. */
function endsSearch(rule: IstioRule): boolean {
  return !isEmpty(rule) && !rule.at.at('delegate').present;
}

/**
 * A plain last rule behind a catch-all with the same destinations, as people leave it while they inject a fault.
 * Nothing is lost.
 */
function isSpareFallback(rule: IstioRule, earlier: PathIndex): boolean {
  if (rule.at.members.some(({ key, present }) => present && key !== 'route' && key !== 'name')) return false;
  const [match] = normalMatches(rule);
  const destinations = ({ at }: IstioRule): string => quote(at.at('route').value);
  return earlier
    .candidates(match)
    .some((other) => matchCovers(other, match) && destinations(other.rule) === destinations(rule));
}

function contradiction({ at, gateways, path, pathStart, conditions }: NormalMatch): string | undefined {
  const { hosts, boundTo } = parseVirtualService(at.entry);
  if (hosts.length > 0 && !gateways.some((gateway) => boundTo.includes(gateway))) {
    return 'the VirtualService is bound to none of its gateways';
  }
  if (/^[^/*]/.test(pathStart)) return `every path starts with "/", and ${quote(pathStart)} does not`;
  if (path?.kind === 'exact' && path.value.includes('?')) return 'a path is matched without its query';
  const absent = conditions
    .filter(({ negated, text }) => negated && text.kind === 'present')
    .find((condition) => conditions.some((other) => !other.negated && sameSubject(other, condition)));
  return absent && `header ${quote(absent.name.toLowerCase())} must be both present and absent`;
}

function shadow(match: NormalMatch, candidates: readonly NormalMatch[]): string | undefined {
  const wider = candidates.filter((candidate) => matchCovers(candidate, match) && !spellsOut(match, candidate));
  const everywhere = match.gateways.every((gateway) => wider.some(({ gateways }) => gateways.includes(gateway)));
  return everywhere ? `${describeField(wider[0].at.path)} comes first and takes all that it would` : undefined;
}

/** An exact path beside a wider one of its own rule. The request still gets the rule that was written for it. */
function spellsOut(match: NormalMatch, wider: NormalMatch): boolean {
  return wider.rule === match.rule && match.path?.kind === 'exact' && wider.path?.kind !== 'exact';
}

import { isIP } from 'node:net';
import { quote } from '../../../../core/findings';
import { TOKEN } from '../../../../core/headers';
import { hostCovers } from '../../../../core/hosts';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../common/rule';
import { needsOneOf, wholeNumber } from '../../../common/value-checks';
import { IstioMatch } from '../../parse';
import { allRules, httpConditions, isMeshBound, writtenMatches } from '../../virtual-services';
import { dnsLabel, labelSyntax, subnets } from './syntax';

const PSEUDO_HEADERS = [':method', ':scheme', ':authority', ':path', ':status'];
const CLAIM = /^@request\.auth\.claims(\..+|\[.+\])$/i;

export const invalidMatch: Rule = {
  id: 'invalid-match',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const rule of allRules(manifests)) {
      for (const match of writtenMatches(rule)) {
        const { at } = match;
        if (at.at('port').filled) yield* wholeNumber(at.at('port'), 1, 65535);
        yield* labelSyntax(at.at('sourceLabels'));
        yield* rule.layer === 'http' ? request(match) : subnets(at.at('destinationSubnets'));
        if (rule.layer === 'tls') yield* serverNames(at);
      }
    }
    for (const { at, part } of httpConditions(manifests)) {
      if (at.pick('exact', 'prefix', 'regex').length > 1) {
        yield { at, message: 'it has more than one of exact, prefix and regex', fix: 'keep one of them' };
      }
      if (part !== 'path' && at.at('prefix').value === '') {
        yield { at: at.at('prefix'), message: 'the prefix is empty', fix: 'write {} to match any value' };
      }
    }
  },
};

function* request({ at: match, conditions }: IstioMatch): Iterable<Violation> {
  if (match.at('sourceNamespace').filled) yield* dnsLabel(match.at('sourceNamespace'), 'a namespace');
  for (const { at, name } of conditions.filter(({ part }) => part === 'header')) {
    if (CLAIM.test(name)) {
      if (isMeshBound(at.entry)) {
        yield {
          at,
          message: 'only a gateway can route by a JWT claim',
          fix: 'bind the route to an ingress gateway only',
        };
      }
    } else if (!TOKEN.test(name) && !PSEUDO_HEADERS.includes(name)) {
      yield { at, message: `${quote(name)} cannot name a header`, fix: 'use letters, digits and hyphens' };
    }
  }
}

function* serverNames(match: Field): Iterable<Violation> {
  yield* needsOneOf(match, 'sniHosts');
  const hosts = match.entry.spec.at('hosts').texts;
  for (const at of match.at('sniHosts').items) {
    const name = at.text ?? '';
    if (isIP(name) || hosts.some((host) => hostCovers(host, name))) continue;
    yield { at, message: `server name ${quote(at.value)} is not among the route's hosts`, fix: 'add it to them' };
  }
}

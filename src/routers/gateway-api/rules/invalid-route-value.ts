import { parseDuration } from '../../../core/durations';
import { quote } from '../../../core/findings';
import { SERVICE } from '../../../core/kinds';
import { Field } from '../../../core/manifests';
import { Rule, Violation } from '../../common/rule';
import { exclusive, needsOneOf, repeats, requiredNumber, wholeNumber } from '../../common/value-checks';
import { filtersOf, isRegex } from '../parse';
import { allBackends, apiRoutes, apiRules, filterHolders } from '../routes';
import { formatted } from './formats';

const REDIRECT_CODES: unknown[] = [301, 302, 303, 307, 308];

export const invalidRouteValue: Rule = {
  id: 'invalid-route-value',
  severity: 'error',
  *check(manifests) {
    for (const { entry, parents } of apiRoutes(manifests)) {
      yield* formatted('hostname', ...entry.spec.at('hostnames').items);
      for (const { at } of parents) {
        yield* [
          ...needsOneOf(at, 'name'),
          ...wholeNumber(at.at('port'), 1, 65535),
          ...formatted('name', at.at('sectionName')),
        ];
      }
    }
    for (const { at, kind } of allBackends(manifests)) {
      yield* [...needsOneOf(at, 'name'), ...wholeNumber(at.at('weight'), 0, 1_000_000)];
      yield* (kind === SERVICE ? requiredNumber : wholeNumber)(at.at('port'), 1, 65535);
    }
    for (const rule of apiRules(manifests)) {
      yield* [...formatted('name', rule.at.at('name')), ...ofTimeouts(rule.at.at('timeouts'))];
      for (const match of rule.at.at('matches').items) yield* ofMatch(match);
      for (const holder of filterHolders(rule)) yield* ofFilters(holder);
    }
  },
};

function* ofTimeouts(timeouts: Field): Iterable<Violation> {
  const [request, at] = [timeouts.at('request'), timeouts.at('backendRequest')];
  yield* formatted('duration', request, at);
  if ((parseDuration(at.text) ?? 0) > (parseDuration(request.text) || Infinity)) {
    yield {
      at,
      message: `one try may take ${quote(at.value)}, and the whole request only ${quote(request.value)}`,
      fix: 'shorten the first',
    };
  }
}

function* ofMatch(match: Field): Iterable<Violation> {
  const [path, method] = [match.at('path'), match.at('method')];
  yield* formatted(isRegex(path) ? 'new path' : 'path', path.at('value'));
  yield* [...ofPairs(match.at('headers'), 'header value'), ...ofPairs(match.at('queryParams'), 'parameter value')];
  if (match.entry.kind === 'HTTPRoute') {
    yield* formatted('method', method);
  } else if (method.present) {
    yield* needsOneOf(method, 'service', 'method');
    if (!isRegex(method)) {
      yield* [...formatted('gRPC service', method.at('service')), ...formatted('gRPC method', method.at('method'))];
    }
  }
}

function ofPairs({ items }: Field, values: 'header value' | 'parameter value'): Violation[] {
  const names = items.map((item) => item.at('name'));
  return [
    ...formatted('header or parameter name', ...names),
    ...repeats(names),
    ...formatted(values, ...items.map((item) => item.at('value'))),
  ];
}

function* ofFilters(holder: Field): Iterable<Violation> {
  for (const modifier of [
    ...filtersOf(holder, 'requestHeaderModifier'),
    ...filtersOf(holder, 'responseHeaderModifier'),
  ]) {
    yield* [
      ...modifier.pick('set', 'add').flatMap((list) => ofPairs(list, 'header value')),
      ...repeats(modifier.at('remove').items),
    ];
  }
  for (const filter of [...filtersOf(holder, 'requestRedirect'), ...filtersOf(holder, 'urlRewrite')]) {
    yield* [
      ...formatted('name', filter.at('hostname')),
      ...formatted('scheme', filter.at('scheme')),
      ...wholeNumber(filter.at('port'), 1, 65535),
    ];
    yield* formatted('new path', ...filter.at('path').pick('replaceFullPath', 'replacePrefixMatch'));
    for (const at of filter.pick('statusCode').filter(({ value }) => !REDIRECT_CODES.includes(value))) {
      yield {
        at,
        message: `Gateway API takes no redirect code ${quote(at.value)}`,
        fix: `use one of ${REDIRECT_CODES.join(', ')}`,
      };
    }
  }
  for (const mirror of filtersOf(holder, 'requestMirror')) {
    yield* [...wholeNumber(mirror.at('percent'), 0, 100), ...exclusive(mirror, 'percent', 'fraction')];
    yield* wholeNumber(mirror.at('fraction', 'numerator'), 0, mirror.at('fraction', 'denominator').number ?? 100);
  }
  for (const cors of filtersOf(holder, 'cors')) yield* ofCors(cors);
}

function* ofCors(cors: Field): Iterable<Violation> {
  yield* [...formatted('origin', ...cors.at('allowOrigins').items), ...wholeNumber(cors.at('maxAge'), 1, 2 ** 31 - 1)];
  yield* formatted('method', ...cors.at('allowMethods').items.filter(({ value }) => value !== '*'));
  yield* formatted('header or parameter name', ...cors.at('allowHeaders').items, ...cors.at('exposeHeaders').items);
  for (const at of cors.pick('allowOrigins', 'allowMethods', 'allowHeaders', 'exposeHeaders')) {
    yield* repeats(at.items);
    if (at.key === 'exposeHeaders' || at.items.length < 2 || !at.texts.includes('*')) continue;
    yield { at, message: `${at.key} has "*" beside other entries`, fix: 'keep one or the other' };
  }
}

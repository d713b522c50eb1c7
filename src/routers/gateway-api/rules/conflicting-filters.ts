import type { Field } from '../../../core/manifests';
import type { Rule, Violation } from '../../common/rule';
import { repeats } from '../../common/value-checks';
import { filtersOf } from '../parse';
import { apiRules, filterHolders } from '../routes';

const REPEATABLE: unknown[] = ['RequestMirror', 'ExtensionRef'];

export const conflictingFilters: Rule = {
  id: 'conflicting-filters',
  severity: 'error',
  *check(manifests) {
    for (const rule of apiRules(manifests)) {
      for (const holder of filterHolders(rule)) yield* conflicts(holder, rule.at);
    }
  },
};

function* conflicts(holder: Field, rule: Field): Iterable<Violation> {
  const types = holder.at('filters').items.map((filter) => filter.at('type'));
  yield* repeats(types.filter(({ value }) => !REPEATABLE.includes(value)));

  const redirects = filtersOf(holder, 'requestRedirect');
  const rewrites = filtersOf(holder, 'urlRewrite');
  if (redirects.length > 0 && (rewrites.length > 0 || holder.at('backendRefs').filled)) {
    yield { at: redirects[0], message: 'a redirect excludes backends and a rewrite', fix: 'keep one or the other' };
  }
  for (const at of [...redirects, ...rewrites].flatMap((filter) => filter.at('path').pick('replacePrefixMatch'))) {
    if (matchesOnePrefix(rule.at('matches'))) continue;
    yield {
      at,
      message: 'a prefix can be replaced only in a rule with exactly one match, a PathPrefix',
      fix: 'give each prefix a rule of its own',
    };
  }
}

function matchesOnePrefix(matches: Field): boolean {
  if (!matches.present) return true;
  return matches.items.length === 1 && (matches.at(0, 'path', 'type').value ?? 'PathPrefix') === 'PathPrefix';
}

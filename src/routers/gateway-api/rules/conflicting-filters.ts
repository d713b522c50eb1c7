import { Field } from '../../../core/manifests';
import { repeats } from '../../istio/rules/rejected/checks';
import { Rule, Violation } from '../../../rules/rule';
import { apiRules, filterHolders, filtersOf } from '../../../rules/views/api-routes';

const REPEATABLE: unknown[] = ['RequestMirror', 'ExtensionRef'];

export const conflictingFilters: Rule = {
  id: 'conflicting-filters',
  severity: 'error',
  check: (manifests) =>
    apiRules(manifests).flatMap((rule) => filterHolders(rule).flatMap((holder) => [...conflicts(holder, rule)])),
};

function* conflicts(holder: Field, rule: Field): Iterable<Violation> {
  yield* repeats(
    holder
      .at('filters')
      .items.map((filter) => filter.at('type'))
      .filter(({ value }) => !REPEATABLE.includes(value)),
  );
  const [redirects, rewrites] = [filtersOf(holder, 'requestRedirect'), filtersOf(holder, 'urlRewrite')];
  if (redirects.length > 0 && (rewrites.length > 0 || holder.at('backendRefs').filled)) {
    yield { at: redirects[0], message: 'a redirect excludes backends and a rewrite', fix: 'keep one or the other' };
  }
  const matches = rule.at('matches');
  if (
    !matches.present ||
    (matches.items.length === 1 && (matches.at(0, 'path', 'type').value ?? 'PathPrefix') === 'PathPrefix')
  ) {
    return;
  }
  for (const at of [...redirects, ...rewrites].flatMap((filter) => filter.at('path').pick('replacePrefixMatch'))) {
    yield {
      at,
      message: 'a prefix can be replaced only in a rule with exactly one match, a PathPrefix',
      fix: 'give each prefix a rule of its own',
    };
  }
}

import { quote } from '../../../../core/findings';
import { regexProblem } from '../../../../core/re2';
import { Rule } from '../../../../rules/rule';
import { regexesOf } from '../../../../rules/views/api-matches';
import { apiRoutes } from '../../../../rules/views/api-routes';
import { httpRoutes, stringMatches } from '../../../../rules/views/routes';
import { groupRegexes } from '../../../../rules/views/splits';

export const invalidRegex: Rule = {
  id: 'invalid-regex',
  severity: 'error',
  rejectedByIstio: true,
  check: (manifests) =>
    [
      ...stringMatches(manifests).flatMap(({ at, of }) =>
        at.pick('regex').filter(({ value }) => of !== 'withoutHeaders' || value !== '*'),
      ),
      ...httpRoutes(manifests).flatMap((route) => [
        ...route.at('corsPolicy', 'allowOrigins').items.flatMap((origin) => origin.pick('regex')),
        ...route.at('rewrite', 'uriRegexRewrite').pick('match'),
      ]),
      ...apiRoutes(manifests).flatMap(regexesOf),
      ...groupRegexes(manifests),
    ].flatMap((at) => {
      const problem = regexProblem(at.text ?? '');
      const shown = at.text && at.text.length > 80 ? `${at.text.slice(0, 80)}...` : at.value;
      return problem
        ? [
            {
              at,
              message: `regex ${quote(shown)} is invalid: ${problem}`,
              fix: 'write a short RE2 regex, without lookaround or backreferences',
            },
          ]
        : [];
    }),
};

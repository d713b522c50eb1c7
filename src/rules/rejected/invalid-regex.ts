import { quote } from '../finding';
import { regexProblem } from '../istio/re2';
import { Rule } from '../rule';
import { regexesOf } from '../views/api-matches';
import { apiRoutes } from '../views/api-routes';
import { httpRoutes, stringMatches } from '../views/routes';
import { groupRegexes } from '../views/splits';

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

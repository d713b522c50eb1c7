import { quote } from '../../core/findings';
import { literalStart, regexProblem } from '../../core/re2';
import { Field } from '../../core/manifests';
import { Rule } from '../rule';
import { regexesOf } from '../views/api-matches';
import { apiRoutes } from '../views/api-routes';
import { stringMatches } from '../views/routes';

export const partialRegex: Rule = {
  id: 'partial-regex',
  severity: 'warning',
  check: (manifests) =>
    [
      ...stringMatches(manifests).flatMap(({ at }) => at.pick('regex')),
      ...apiRoutes(manifests)
        .flatMap(regexesOf)
        .filter(({ key }) => key === 'value'),
    ].flatMap((at) => {
      const fix = at.text && !regexProblem(at.text) ? remedy(at.text, isPathMatch(at)) : undefined;
      return fix
        ? [
            {
              at,
              message: `a regex must match the whole value, so ${quote(at.value)} matches less than it seems to`,
              fix,
            },
          ]
        : [];
    }),
};

const isPathMatch = ({ path }: Field) => path.length === 7 && (path[5] === 'uri' || path[5] === 'path');

function remedy(regex: string, isPath: boolean): string | undefined {
  const { text, rest } = literalStart(regex);
  const closed = /(\$|\\z|\.[*+])[)?]*$/.test(regex);
  if (isPath && regex.endsWith('/*')) return 'write ".*" for any text; "/*" means any number of slashes';
  if (!closed && (regex.startsWith('^') || (isPath && rest === '' && text.length > 1 && text.endsWith('/')))) {
    return 'end it with ".*" to match a prefix, or with "$" if it is meant so';
  }
  const suffixOnly = !isPath && text !== '' && !regex.startsWith('^') && /[^\\]\$$/.test(regex);
  return suffixOnly ? 'start it with ".*" to match a suffix, or with "^" if it is meant so' : undefined;
}

import { quote } from '../../../../core/findings';
import { Field } from '../../../../core/manifests';
import { Rule } from '../../../../rules/rule';
import { allRoutes, headerChangesOf, httpMatches, httpRoutes } from '../../../../rules/views/routes';

const MAX_QUERY_NAME_BYTES = 1024;
const CONSEQUENCE = 'so Envoy refuses every route on that port';

export const refusedByEnvoy: Rule = {
  id: 'refused-by-envoy',
  severity: 'error',
  *check(manifests) {
    const sides = allRoutes(manifests).flatMap((route) => headerChangesOf(route));
    const actions = httpRoutes(manifests).flatMap((route) => route.pick('rewrite', 'redirect'));
    const texts = [
      ...sides.flatMap((side) => side.pick('set', 'add')).flatMap(namesIn),
      ...[
        ...sides.flatMap((side) => side.at('remove').items),
        ...actions.flatMap((action) => [
          ...action.pick('uri', 'prefixRewrite', 'authority'),
          action.at('uriRegexRewrite', 'rewrite'),
        ]),
      ].map((at) => ({ at, text: at.text ?? '' })),
    ];
    for (const { at, text } of texts.filter((each) => /[\0\r\n]/.test(each.text))) {
      yield { at, message: `${quote(text)} holds a line break or a NUL, ${CONSEQUENCE}`, fix: 'remove that character' };
    }
    for (const { at, text } of httpMatches(manifests).flatMap((match) => namesIn(match.at('queryParams')))) {
      if (text !== '' && Buffer.byteLength(text) <= MAX_QUERY_NAME_BYTES) continue;
      yield {
        at,
        message: `a query parameter is named ${quote(text)}, ${CONSEQUENCE}`,
        fix: `use 1 to ${MAX_QUERY_NAME_BYTES} bytes`,
      };
    }
  },
};

function namesIn({ members }: Field): { at: Field; text: string }[] {
  return members.map((at) => ({ at, text: String(at.key) }));
}

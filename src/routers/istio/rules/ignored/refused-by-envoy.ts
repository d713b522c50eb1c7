import { quote } from '../../../../core/findings';
import { Field } from '../../../../core/manifests';
import { Rule } from '../../../common/rule';
import { allRules, headerChangesOf, httpConditions, httpRuleFields } from '../../virtual-services';

const MAX_QUERY_NAME_BYTES = 1024;
const CONSEQUENCE = 'so Envoy refuses every route on that port';

export const refusedByEnvoy: Rule = {
  id: 'refused-by-envoy',
  severity: 'error',
  *check(manifests) {
    const sides = allRules(manifests).flatMap(headerChangesOf);
    const actions = httpRuleFields(manifests).flatMap((rule) => rule.pick('rewrite', 'redirect'));
    const values = [...sides.flatMap((side) => side.at('remove').items), ...actions.flatMap(urlPartsOf)];
    const texts = [
      ...sides.flatMap((side) => side.pick('set', 'add')).flatMap(namesIn),
      ...values.map((at) => ({ at, text: at.text ?? '' })),
    ];
    for (const { at, text } of texts.filter((each) => /[\0\r\n]/.test(each.text))) {
      yield { at, message: `${quote(text)} holds a line break or a NUL, ${CONSEQUENCE}`, fix: 'remove that character' };
    }
    for (const { at, name } of httpConditions(manifests).filter(({ part }) => part === 'query')) {
      if (name !== '' && Buffer.byteLength(name) <= MAX_QUERY_NAME_BYTES) continue;
      yield {
        at,
        message: `a query parameter is named ${quote(name)}, ${CONSEQUENCE}`,
        fix: `use 1 to ${MAX_QUERY_NAME_BYTES} bytes`,
      };
    }
  },
};

function urlPartsOf(action: Field): Field[] {
  return [...action.pick('uri', 'prefixRewrite', 'authority'), action.at('uriRegexRewrite', 'rewrite')];
}

function namesIn({ members }: Field): { at: Field; text: string }[] {
  return members.map((at) => ({ at, text: String(at.key) }));
}

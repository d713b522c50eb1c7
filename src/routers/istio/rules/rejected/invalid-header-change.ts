import { quote } from '../../../../core/findings';
import { hasStrayPercent, isAuthority } from '../../../../core/headers';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../common/rule';
import { allRules, headerChangesOf } from '../../virtual-services';

export const invalidHeaderChange: Rule = {
  id: 'invalid-header-change',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const rule of allRules(manifests)) {
      const sides = headerChangesOf(rule);
      if (sides.length === 0) continue;
      for (const side of sides) {
        for (const at of side.at('remove').items) yield* checkName(at, at.text ?? '', false);
        for (const at of written(side)) {
          yield* checkName(at, String(at.key), side.key === 'request');
          yield* checkValue(at);
        }
      }
      const authorities = [
        rule.at.at('rewrite', 'authority'),
        ...written(rule.at.at('headers', 'request')).filter(({ key }) => isAuthority(String(key))),
      ];
      for (const at of authorities.filter(({ filled }) => filled).slice(1)) {
        yield { at, message: 'the host is rewritten twice', fix: 'keep one' };
      }
    }
  },
};

function written(side: Field): Field[] {
  return side.pick('set', 'add').flatMap(({ members }) => members);
}

function checkName(at: Field, name: string, maySetHost: boolean): Violation[] {
  if (isAuthority(name) ? maySetHost : name !== '' && !name.startsWith(':')) return [];
  const fix = 'name an ordinary header; a rewrite changes the host or the path';
  return [{ at, message: `header ${quote(name)} cannot be changed here`, fix }];
}

function checkValue(at: Field): Violation[] {
  const { text } = at;
  if (text === undefined || /[^\t -~\u0080-\uffff]/.test(text)) {
    return [
      { at, message: `${quote(at.value)} cannot be a header's value`, fix: 'use text without control characters' },
    ];
  }
  if (!hasStrayPercent(text)) return [];
  const message = `a "%" in ${quote(text)} opens an Envoy variable that never ends`;
  return [{ at, message, fix: 'write "%%" for a percent sign' }];
}

import { quote } from '../../../../core/findings';
import { hasStrayPercent, isAuthority } from '../../../../core/headers';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../../rules/rule';
import { allRoutes, headerChangesOf } from '../../../../rules/views/routes';

export const invalidHeaderChange: Rule = {
  id: 'invalid-header-change',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const changing of allRoutes(manifests).filter((route) => headerChangesOf(route).length > 0)) {
      const { at: route } = changing;
      for (const side of headerChangesOf(changing)) {
        for (const at of side.at('remove').items) yield* nameOf(at, at.text ?? '', false);
        for (const at of written(side)) {
          yield* nameOf(at, String(at.key), side.key === 'request');
          yield* valueAt(at);
        }
      }
      const authorities = [
        route.at('rewrite', 'authority'),
        ...written(route.at('headers', 'request')).filter(({ key }) => isAuthority(String(key))),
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

function nameOf(at: Field, name: string, maySetHost: boolean): Violation[] {
  if (isAuthority(name) ? maySetHost : name !== '' && !name.startsWith(':')) return [];
  return [
    {
      at,
      message: `header ${quote(name)} cannot be changed here`,
      fix: 'name an ordinary header; a rewrite changes the host or the path',
    },
  ];
}

function valueAt(at: Field): Violation[] {
  const { text } = at;
  if (text === undefined || /[^\t -~\u0080-\uffff]/.test(text)) {
    return [
      { at, message: `${quote(at.value)} cannot be a header's value`, fix: 'use text without control characters' },
    ];
  }
  return hasStrayPercent(text)
    ? [
        {
          at,
          message: `a "%" in ${quote(text)} opens an Envoy variable that never ends`,
          fix: 'write "%%" for a percent sign',
        },
      ]
    : [];
}

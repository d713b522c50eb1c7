import { Code, entriesOf, Expression, isList, isProps } from './expression';

type Members = Record<string, unknown>;

/** Does what the printed code would, given its imports and the variables so far. No text is ever evaluated. */
export function run(code: Code, scope: Members): unknown {
  if (isList(code)) return code.map((item) => run(item, scope));
  if (isProps(code)) return Object.fromEntries(entriesOf(code).map(([key, value]) => [key, run(value, scope)]));
  if (!(code instanceof Expression)) return code;

  const names = code.path.split('.');
  const start = code.of ? (run(code.of, scope) as Members) : scope;
  const holder = names.slice(0, -1).reduce((members, name) => members[name] as Members, start);
  const value = holder[names[names.length - 1]];
  if (!code.args) return value;
  const args = code.args.map((arg) => run(arg, scope));
  const callee = value as (...given: unknown[]) => unknown;
  return code.isNew ? Reflect.construct(callee, args) : Reflect.apply(callee, holder, args);
}

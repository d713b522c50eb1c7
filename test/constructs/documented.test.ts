// Reads the source, because the jsii assembly is absent or stale until the library has been compiled.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

const parse = (text: string) => ts.createSourceFile('api.ts', text, ts.ScriptTarget.Latest, true).statements;
const read = (module: string) => parse(readFileSync(join(__dirname, '../../src', `${module}.ts`), 'utf8'));
const has = (node, flag: ts.ModifierFlags) => (ts.getCombinedModifierFlags(node) & flag) !== 0;
const tag = (node, name: string) => ts.getJSDocTags(node).find(({ tagName }) => tagName.text === name);
const summary = (node) => node.jsDoc?.at(-1)?.comment;

function gapsIn(statements: readonly ts.Statement[]): string[] {
  return statements
    .filter((statement) => has(statement, ts.ModifierFlags.Export) || ts.isExportDeclaration(statement))
    .flatMap((type) => {
      if (!ts.isClassDeclaration(type) && !ts.isInterfaceDeclaration(type) && !ts.isEnumDeclaration(type)) {
        return `${type.getText().split('\n')[0]} leaks from the package`;
      }
      const members = [...type.members].filter(
        (member) => !has(member, ts.ModifierFlags.Private) && !tag(member, 'internal'),
      );
      return [...(summary(type) ? [] : [' has no comment']), ...members.flatMap(gapsOf)].map(
        (gap) => `${type.name?.text}${gap}`,
      );
    });
}

function gapsOf(member): string[] {
  const name = `.${member.name?.text ?? 'constructor'}`;
  const parameters = (member.parameters ?? []).map((parameter) => {
    const text = String(ts.getJSDocParameterTags(parameter)[0]?.comment ?? '');
    if (!text) return `${name}(${parameter.name.text}) has no comment`;
    // The default of a struct is stated prop by prop.
    const plain = (parameter.questionToken ?? parameter.initializer) && !ts.isTypeReferenceNode(parameter.type);
    return plain && !text.includes('default') && `${name}(${parameter.name.text}) states no default`;
  });
  return [
    !ts.isConstructorDeclaration(member) && !summary(member) && `${name} has no comment`,
    ts.isPropertySignature(member) &&
      member.questionToken &&
      !tag(member, 'default')?.comment &&
      `${name} states no default`,
    ...parameters,
  ].filter(Boolean);
}

test.each(read('index').map((line: any) => line.moduleSpecifier.text))(
  '%s exports only documented types, and states every default',
  (module) => {
    expect(gapsIn(read(module))).toEqual([]);
  },
);

test('each kind of gap is noticed', () => {
  expect(
    gapsIn(
      parse(`
    export const helper = 1;
    export enum Kind { ONE }
    /** Options. */
    export interface Options {
      /** A size. */
      readonly size?: number;
    }
    /** A thing. */
    export class Thing {
      /**
       * Finds one.
       * @param name Its name.
       */
      find(kind: string, name?: string) {}
    }`),
    ),
  ).toEqual([
    'export const helper = 1; leaks from the package',
    'Kind has no comment',
    'Kind.ONE has no comment',
    'Options.size states no default',
    'Thing.find(kind) has no comment',
    'Thing.find(name) states no default',
  ]);
});

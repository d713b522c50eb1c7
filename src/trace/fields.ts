import { Field } from '../core/manifests';
import { RuleRef } from './model';

export const members = (map: Field): [string, Field][] => map.members.map((member) => [String(member.key), member]);

export function textMap(map: Field): Record<string, string> {
  return Object.fromEntries(members(map).map(([key, { value }]) => [key, String(value)]));
}

export function refTo({ entry, path }: Field, name?: string): RuleRef {
  return { place: entry.place, object: `${entry.kind}/${entry.name}`, field: path, name };
}

// The forms that istiod's webhook demands of names, labels, subnets and percentages.
import { quote } from '../../../../core/findings';
import { isHostLabel, isSubnet } from '../../../../core/hosts';
import type { Field } from '../../../../core/manifests';
import type { Violation } from '../../../common/rule';

export const INT32 = 2 ** 31 - 1;
export const UINT32 = 2 ** 32 - 1;

const LABEL_KEY = /^(?:([^/]{1,253})\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
/** Istio sets no limit on its length. */
const LABEL_VALUE = /^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$/;

/** The `value` of a percentage, which is 0 or lies between `least` and 100. */
export function percentValue(holder: Field, least = 0): Violation[] {
  const at = holder.at('value');
  const { present, number = NaN } = at;
  if (!present || number === 0 || (number >= least && number <= 100)) return [];
  return [{ at, message: `the percentage is ${quote(at.value)}`, fix: `use a number from ${least} to 100` }];
}

export function dnsLabel(at: Field, what: string): Violation[] {
  if (isHostLabel(at.text)) return [];
  const fix = 'use at most 63 letters, digits and inner hyphens';
  return [{ at, message: `${quote(at.value)} cannot name ${what}`, fix }];
}

export function labelSyntax(labels: Field): Violation[] {
  return labels.members
    .filter((label) => !isLabel(label))
    .map((at) => ({
      at,
      message: `${quote(at.key)}: ${quote(at.value)} is no valid label`,
      fix: 'use at most 63 letters, digits and inner "-", "_" or "." for its name and for its value',
    }));
}

function isLabel({ key, text }: Field): boolean {
  const parts = LABEL_KEY.exec(String(key));
  if (!parts || text === undefined) return false;
  const prefix = parts[1]?.split('.') ?? [];
  return prefix.every((part) => isHostLabel(part)) && LABEL_VALUE.test(text);
}

export function subnets(list: Field): Violation[] {
  return list.items
    .filter(({ text }) => !isSubnet(text))
    .map((at) => ({
      at,
      message: `${quote(at.value)} is neither an IP address nor a subnet`,
      fix: 'write it like "10.0.0.0/8"',
    }));
}

// Checks of one value that several of the webhook's rules share.
import { describeField, quote } from '../../../../core/findings';
import { isDnsLabel, isSubnet } from '../../../../core/hosts';
import { Field, groupBy } from '../../../../core/manifests';
import { Violation } from '../../../../rules/rule';

export const INT32 = 2 ** 31 - 1;
export const UINT32 = 2 ** 32 - 1;

const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const LABEL_VALUE = /^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$/; // Istio sets no limit on its length.
const LABEL_KEY = new RegExp(`^(?:([^/]{1,253})/)?${LABEL_NAME}$`);

/** A field that is left out passes. */
export function wholeNumber(at: Field, min: number, max: number): Violation[] {
  const { present, number = NaN } = at;
  if (!present || (Number.isInteger(number) && number >= min && number <= max)) return [];
  return [{ at, message: `${at.key} is ${quote(at.value)}`, fix: `use a whole number from ${min} to ${max}` }];
}

export function requiredNumber(at: Field, min: number, max: number): Violation[] {
  return at.present
    ? wholeNumber(at, min, max)
    : [{ at, message: `${at.key} is missing`, fix: `use a whole number from ${min} to ${max}` }];
}

/** The `value` of a percentage, which is 0 or lies between `least` and 100. */
export function percentValue(holder: Field, least = 0): Violation[] {
  const at = holder.at('value');
  const { present, number = NaN } = at;
  if (!present || number === 0 || (number >= least && number <= 100)) return [];
  return [{ at, message: `the percentage is ${quote(at.value)}`, fix: `use a number from ${least} to 100` }];
}

export function exclusive(holder: Field, ...keys: string[]): Violation[] {
  const [first, second] = holder.pick(...keys).filter(({ filled }) => filled);
  return second
    ? [{ at: second, message: `${first.key} and ${second.key} exclude each other`, fix: 'keep one of them' }]
    : [];
}

export function needsOneOf(at: Field, ...keys: string[]): Violation[] {
  if (at.pick(...keys).some(({ filled }) => filled)) return [];
  const name = typeof at.key === 'string' ? at.key : describeField(at.path.slice(-2));
  return [{ at, message: `${name} is incomplete`, fix: `set ${keys.join(' or ')}` }];
}

export function dnsLabel(at: Field, what: string): Violation[] {
  return isDnsLabel(at.text)
    ? []
    : [
        {
          at,
          message: `${quote(at.value)} cannot name ${what}`,
          fix: 'use at most 63 letters, digits and inner hyphens',
        },
      ];
}

export function labelSyntax(labels: Field): Violation[] {
  return labels.members
    .filter(({ key, text }) => {
      const parts = LABEL_KEY.exec(String(key));
      return (
        !parts || !(parts[1]?.split('.') ?? []).every((label) => isDnsLabel(label)) || !LABEL_VALUE.test(text ?? '?')
      );
    })
    .map((at) => ({
      at,
      message: `${quote(at.key)}: ${quote(at.value)} is no valid label`,
      fix: 'use at most 63 letters, digits and inner "-", "_" or "." for its name and for its value',
    }));
}

export function repeats(fields: readonly Field[]): Violation[] {
  return [
    ...groupBy(
      fields.filter(({ present }) => present),
      ({ value }) => quote(value),
    ).values(),
  ]
    .flatMap((group) => group.slice(1))
    .map((at) => ({ at, message: `${quote(at.value)} is listed twice`, fix: 'rename or remove one' }));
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

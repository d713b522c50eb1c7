// The forms that Gateway API's CRDs demand of a string.
import { quote } from '../../../core/findings';
import { Field } from '../../../core/manifests';
import { Violation } from '../../common/rule';

const NAME = String.raw`[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*`;
const METHODS = 'GET|HEAD|POST|PUT|DELETE|CONNECT|OPTIONS|TRACE|PATCH';

const FORMATS = {
  hostname: [new RegExp(String.raw`^(\*\.)?${NAME}$`), 253, 'a DNS name in lower case, perhaps after "*."'],
  name: [new RegExp(`^${NAME}$`), 253, 'lower-case letters and digits, with inner hyphens and dots'],
  path: [
    /^(?!.*(\/\/|\/\.\.?(\/|$)|%2[fF]))\/([-\w/.~!$&'()*+,;=:@]|%[\da-fA-F]{2})*$/,
    1024,
    'a percent-encoded path from "/", without a query, "//", "%2f" or dot segments',
  ],
  'new path': [/^/, 1024, 'a path'],
  method: [new RegExp(`^(${METHODS})$`), 7, `one of ${METHODS.replaceAll('|', ', ')}`],
  'header or parameter name': [/^[-\w!#$%&'*+.^`|~]+$/, 256, 'letters, digits and hyphens'],
  'header value': [/./s, 4096, 'some text'],
  'parameter value': [/./s, 1024, 'some text'],
  'gRPC service': [/^\.?[a-z_]\w*(\.[a-z_]\w*)*$/i, 1024, 'a name such as "shop.v1.Orders"'],
  'gRPC method': [/^[a-z_]\w*$/i, 1024, 'a name such as "Create"'],
  scheme: [/^https?$/, 5, '"http" or "https"'],
  origin: [
    /^(\*|https?:\/\/((\*\.)?([-a-zA-Z\d]+\.)*[-a-zA-Z\d]+|\*)(:\d{1,5})?)$/,
    253,
    '"*", or a scheme and a host such as "https://*.example.com"',
  ],
  duration: [/^(\d{1,5}(h|m|s|ms)){1,4}$/, 28, 'whole h, m, s and ms of up to five digits each, such as "1m30s"'],
} satisfies Record<string, [RegExp, number, string]>;

/** A field that is left out passes. */
export function formatted(what: keyof typeof FORMATS, ...fields: Field[]): Violation[] {
  const [pattern, longest, form] = FORMATS[what];
  return fields
    .filter(({ present }) => present)
    .flatMap((at) => {
      const { text = '' } = at;
      if (text.length > longest) {
        return { at, message: `the ${what} has ${text.length} characters`, fix: `use at most ${longest}: ${form}` };
      }
      if (at.text !== undefined && pattern.test(text)) return [];
      return { at, message: `Gateway API takes no ${what} ${quote(at.value)}`, fix: `use ${form}` };
    });
}

import { isIP } from 'node:net';
import { quote } from '../../../../core/findings';
import { isDomain } from '../../../../core/hosts';
import { Field } from '../../../../core/manifests';
import { Rule, Violation } from '../../../common/rule';
import { exclusive, needsOneOf, repeats, requiredNumber, wholeNumber } from '../../../common/value-checks';
import { SERVICE_ENTRY } from '../../kinds';
import { dnsLabel, labelSyntax, subnets } from './syntax';

const PROTOCOL = /^(https?|http2|http_proxy|grpc|grpc-web|tcp|tls|udp|mongo|mysql|redis|hbone)$/i;
const NAMES_ITS_HOST = /^(https?|http2|http_proxy|grpc|grpc-web|tls)$/i;
const MAX_ENDPOINTS = new Map(Object.entries({ STATIC: Infinity, DNS: Infinity, DNS_ROUND_ROBIN: 1 }));

export const invalidServiceEntry: Rule = {
  id: 'invalid-service-entry',
  severity: 'error',
  rejectedByIstio: true,
  *check(manifests) {
    for (const { spec } of manifests.all(SERVICE_ENTRY)) {
      yield* needsOneOf(spec, 'hosts');
      yield* exclusive(spec, 'workloadSelector', 'endpoints');
      yield* subnets(spec.at('addresses'));
      yield* ports(spec.at('ports').items);
      yield* resolution(spec, spec.at('resolution').text ?? 'NONE');
    }
  },
};

function* ports(list: Field[]): Iterable<Violation> {
  for (const key of ['name', 'number']) yield* repeats(list.map((port) => port.at(key)));
  for (const port of list) {
    yield* dnsLabel(port.at('name'), 'a port');
    yield* requiredNumber(port.at('number'), 1, 65535);
    yield* wholeNumber(port.at('targetPort'), 0, 65535);
    const at = port.at('protocol');
    if (at.filled && !PROTOCOL.test(at.text ?? '')) {
      yield { at, message: `${quote(at.value)} is no protocol`, fix: 'use HTTP, HTTP2, GRPC, HTTPS, TLS or TCP' };
    }
  }
}

function* resolution(spec: Field, mode: string): Iterable<Violation> {
  const [hosts, endpoints, list] = ['hosts', 'endpoints', 'ports'].map((key) => spec.at(key).items);
  const byDns = mode === 'DNS' || mode === 'DNS_ROUND_ROBIN';
  const most = MAX_ENDPOINTS.get(mode) ?? 0;
  if (endpoints.length > most) {
    yield {
      at: endpoints[most],
      message: `resolution ${quote(mode)} takes at most ${most} endpoints`,
      fix: 'use STATIC or DNS',
    };
  }
  for (const at of byDns ? spec.at('addresses').items.filter(({ text }) => text?.includes('/')) : []) {
    yield { at, message: `subnet ${quote(at.value)} cannot be resolved by DNS`, fix: 'use resolution NONE or STATIC' };
  }
  for (const at of byDns && endpoints.length === 0 ? hosts.filter(({ text }) => !isDomain(text)) : []) {
    yield {
      at,
      message: `DNS cannot resolve ${quote(at.value)}`,
      fix: 'name one host, list endpoints, or use resolution NONE',
    };
  }
  const tcpPorts = list.filter((port) => !NAMES_ITS_HOST.test(port.at('protocol').text ?? ''));
  for (const at of mode !== 'NONE' && hosts.length > 1 ? tcpPorts : []) {
    yield {
      at,
      message: 'a proxy cannot tell several hosts apart on a TCP port',
      fix: 'give each host a ServiceEntry of its own',
    };
  }
  for (const endpoint of endpoints) {
    const at = endpoint.at('address');
    const { text = '' } = at;
    const local = mode === 'STATIC' && (text.startsWith('unix://') || (text === '' && endpoint.at('network').filled));
    if (!local && !isIP(text) && !(byDns && isDomain(text))) {
      yield {
        at,
        message: `${quote(at.value)} is no address for resolution ${quote(mode)}`,
        fix: 'use an IP address, or a name with resolution DNS',
      };
    }
    yield* labelSyntax(endpoint.at('labels'));
    for (const port of endpoint.at('ports').members) {
      yield* wholeNumber(port, 1, 65535);
      if (!list.some((named) => named.at('name').value === port.key)) {
        yield { at: port, message: `no port is named ${quote(port.key)}`, fix: 'add it to ports' };
      }
    }
  }
}

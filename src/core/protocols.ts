// How a proxy treats a port, given the protocol that its Service states.

/** How a proxy treats a port. It looks into neither TCP nor TLS, so both are opaque. */
export type Treatment = 'HTTP/1.1' | 'HTTP/2' | 'opaque' | 'sniffed' | 'unproxied';

const TREATMENTS = new Map<string, Treatment>([
  ...['http', 'http_proxy', 'kubernetes.io/ws'].map((word) => [word, 'HTTP/1.1'] as const),
  ...['http2', 'grpc', 'kubernetes.io/h2c'].map((word) => [word, 'HTTP/2'] as const),
  ...['tcp', 'tls', 'https', 'mongo', 'mysql', 'redis', 'kubernetes.io/wss'].map((word) => [word, 'opaque'] as const),
  ['udp', 'unproxied'],
]);
const SERVER_FIRST_PORTS = [25, 53, 3306, 27017];

/** `stated` is the port's `appProtocol`, or its name if it has none. */
export function treatmentOf(stated: string, port: number, transport?: string): Treatment {
  if (transport === 'UDP' || transport === 'SCTP') return 'unproxied';
  return (
    TREATMENTS.get(stated.toLowerCase().split('-')[0]) ?? (SERVER_FIRST_PORTS.includes(port) ? 'opaque' : 'sniffed')
  );
}

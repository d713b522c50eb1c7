// The protocols of ports, and the ways in which a Service or a container states one.

export type Protocol = 'http' | 'http2' | 'grpc' | 'grpc-web' | 'tcp' | 'tls' | 'udp' | 'sctp';

/** What Kubernetes calls a port's protocol. */
export type Transport = 'TCP' | 'UDP' | 'SCTP';

const WORDS = new Map<string, Protocol>([
  ['http', 'http'],
  ['http2', 'http2'],
  ['grpc', 'grpc'],
  ['tls', 'tls'],
  ['https', 'tls'],
  ['tcp', 'tcp'],
  ['mongo', 'tcp'],
  ['mysql', 'tcp'],
  ['redis', 'tcp'],
]);

const STANDARD_APP_PROTOCOLS = new Map<string, Protocol>([
  ['kubernetes.io/h2c', 'http2'],
  ['kubernetes.io/ws', 'http'],
  ['kubernetes.io/wss', 'tls'],
  ['linkerd.io/opaque', 'tcp'],
  ['linkerd.io/tcp', 'tcp'],
]);

/** The protocol that a name states by the convention `<protocol>[-<suffix>]`. */
export function protocolOfName(name = ''): Protocol | undefined {
  const lower = name.toLowerCase();
  return /^grpc-web(-|$)/.test(lower) ? 'grpc-web' : WORDS.get(lower.split('-')[0]);
}

export function protocolOfAppProtocol(appProtocol: string): Protocol | undefined {
  return STANDARD_APP_PROTOCOLS.get(appProtocol) ?? protocolOfName(appProtocol);
}

/** UDP and SCTP need no name to state them. */
export function protocolOfTransport(transport = 'TCP'): Protocol | undefined {
  return transport === 'UDP' ? 'udp' : transport === 'SCTP' ? 'sctp' : undefined;
}

export function transportOf(protocol: Protocol): Transport {
  return protocol === 'udp' ? 'UDP' : protocol === 'sctp' ? 'SCTP' : 'TCP';
}

/** The kind of route that applies to a protocol. No mesh proxies UDP or SCTP. */
export function layerOf(protocol: Protocol): 'http' | 'tcp' | 'tls' | undefined {
  if (transportOf(protocol) !== 'TCP') return undefined;
  return protocol === 'tcp' || protocol === 'tls' ? protocol : 'http';
}

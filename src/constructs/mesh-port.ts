import { PortIntent } from '../compiler/intent';
import { PortRole } from '../routers/traffic/model';
import { Protocol } from '../routers/traffic/protocols';

/** Options for every port. */
export interface PortOptions {
  /**
   * The container port that it leads to, by number or name. The Service refers to it by name where it has one.
   *
   * @default - the same number as the port
   */
  readonly targetPort?: number | string;

  /**
   * What follows the protocol in the port's name: "admin" gives "http-admin".
   *
   * @default - the protocol alone, or with the port's number where that name is taken
   */
  readonly name?: string;
}

/** Options for a port that carries a service's traffic. */
export interface MeshPortOptions extends PortOptions {
  /**
   * Whether the port follows the weights of a release or of versions. If not, it goes to the Service's own pods: in a
   * release, the stable ones.
   *
   * @default true
   */
  readonly split?: boolean;
}

/** A port of a service. It states its protocol once; its name and `appProtocol` follow from that. */
export class MeshPort {
  /**
   * HTTP/1.1, WebSockets included.
   *
   * @param port The port of the Service.
   * @param options Where it leads, and whether it is split.
   */
  public static http(port: number, options: MeshPortOptions = {}): MeshPort {
    return new MeshPort(port, 'http', roleOf(options), options);
  }

  /**
   * HTTP/2 without TLS.
   *
   * @param port The port of the Service.
   * @param options Where it leads, and whether it is split.
   */
  public static http2(port: number, options: MeshPortOptions = {}): MeshPort {
    return new MeshPort(port, 'http2', roleOf(options), options);
  }

  /**
   * gRPC without TLS of its own.
   *
   * @param port The port of the Service.
   * @param options Where it leads, and whether it is split.
   */
  public static grpc(port: number, options: MeshPortOptions = {}): MeshPort {
    return new MeshPort(port, 'grpc', roleOf(options), options);
  }

  /**
   * gRPC-Web.
   *
   * @param port The port of the Service.
   * @param options Where it leads, and whether it is split.
   */
  public static grpcWeb(port: number, options: MeshPortOptions = {}): MeshPort {
    return new MeshPort(port, 'grpc-web', roleOf(options), options);
  }

  /**
   * Opaque TCP. It is split by connection, and no check sees it.
   *
   * @param port The port of the Service.
   * @param options Where it leads, and whether it is split.
   */
  public static tcp(port: number, options: MeshPortOptions = {}): MeshPort {
    return new MeshPort(port, 'tcp', roleOf(options), options);
  }

  /**
   * TLS that the pod itself terminates. It is split by connection, for callers whose server name is the Service's full
   * name, and no check sees it.
   *
   * @param port The port of the Service.
   * @param options Where it leads, and whether it is split.
   */
  public static tls(port: number, options: MeshPortOptions = {}): MeshPort {
    return new MeshPort(port, 'tls', roleOf(options), options);
  }

  /**
   * Metrics over HTTP. The port is on every Service, and is not split, except on SMI, which cannot leave a port out.
   *
   * @param port The port of the Service.
   * @param options Where it leads.
   */
  public static metrics(port: number, options: PortOptions = {}): MeshPort {
    return new MeshPort(port, 'http', 'metrics', options);
  }

  /** The port of the Service. */
  public readonly port: number;

  /** @internal */
  public readonly _intent: PortIntent;

  private constructor(port: number, protocol: Protocol, role: PortRole, options: PortOptions) {
    this.port = port;
    this._intent = { port, protocol, role, targetPort: options.targetPort, name: options.name };
  }
}

function roleOf({ split = true }: MeshPortOptions): PortRole {
  return split ? 'split' : 'unsplit';
}

// One public host in front of two services that release on their own. Each rule carries its service's weights.
import { Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { CanaryService, CanaryServiceProps, IBackendService, MeshPort, MeshRoute, PathMatch } from '../../src';

export interface FrontDoorProps {
  readonly namespace?: string;
  /** Overrides for each container, such as another image. */
  readonly containers?: Record<string, Partial<kplus.ContainerProps>>;
  /** Overrides for each service, such as shorter steps. */
  readonly services?: Record<string, Partial<CanaryServiceProps>>;
  readonly gateway?: string;
  /** Set to false to route the hosts on the gateway alone, as Gateway API demands. */
  readonly inMesh?: boolean;
}

export class FrontDoorChart extends Chart {
  constructor(
    scope: Construct,
    id: string,
    { namespace = 'test', containers, services, gateway, inMesh }: FrontDoorProps = {},
  ) {
    super(scope, id, { namespace });

    const [web, websites] = ['web', 'websites'].map(
      (name) =>
        new CanaryService(this, name, {
          deployment: new kplus.Deployment(this, `${name}-deployment`, {
            metadata: { name },
            containers: [
              { image: `example.com/${name}:1.0.0`, ports: [{ name: 'http', number: 3001 }], ...containers?.[name] },
            ],
          }),
          serviceName: name,
          ports: [MeshPort.http(80, { targetPort: 3001 })],
          ...services?.[name],
        }),
    );

    addFrontDoor(this, web, websites, gateway, inMesh);
  }
}

/** The services may as well be references, so another app can own the route. */
export function addFrontDoor(
  chart: Chart,
  web: IBackendService,
  websites: IBackendService,
  gateway = 'public-ingress/public-ingress',
  inMesh = true,
): void {
  new MeshRoute(chart, 'route', {
    metadata: { name: 'web-proxy' },
    hosts: ['www.example.com', 'example.com', 'dev.example.com'],
    gateways: inMesh ? [gateway, 'mesh'] : [gateway],
    rules: [
      { name: 'websites', paths: [PathMatch.regex('/(holidays|case-study)/?')], backends: [websites.backend()] },
      {
        name: 'web',
        paths: [PathMatch.regex('/(login|signup)/?'), PathMatch.prefix('/api/')],
        backends: [web.backend()],
      },
      { name: 'fallback', backends: [websites.backend()] },
    ],
  });
}

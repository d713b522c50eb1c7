// A shop's front end, the API behind it in another namespace, and a worker. They are promoted together or not at all.
import { Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { CanaryService, CanaryWorker, MeshPort, ReleaseGroup, ReleaseGroupProps } from '../../src';

export type Member = 'web' | 'api' | 'mailer';

export interface CheckoutProps {
  readonly namespace?: string;
  readonly apiNamespace?: string;
  /** Overrides for each container, such as another image. */
  readonly containers?: Partial<Record<Member, Partial<kplus.ContainerProps>>>;
  /** Overrides for the group, such as `inOrder` or `lanes`. */
  readonly group?: ReleaseGroupProps;
}

export class CheckoutChart extends Chart {
  constructor(scope: Construct, id: string, props: CheckoutProps = {}) {
    const { namespace = 'shop', apiNamespace = 'payments', containers, group } = props;
    super(scope, id, { namespace });

    const deploymentOf = (name: Member, home: string) =>
      new kplus.Deployment(this, `${name}-deployment`, {
        metadata: { name, namespace: home },
        containers: [
          { image: `example.com/${name}:1.0.0`, ports: [{ name: 'http', number: 8080 }], ...containers?.[name] },
        ],
      });
    const ports = [MeshPort.http(80, { targetPort: 'http' })];

    const web = new CanaryService(this, 'web', {
      deployment: deploymentOf('web', namespace),
      serviceName: 'web',
      ports,
    });
    const api = new CanaryService(this, 'api', {
      deployment: deploymentOf('api', apiNamespace),
      serviceName: 'api',
      ports,
    });
    const mailer = new CanaryWorker(this, 'mailer', { deployment: deploymentOf('mailer', namespace) });

    new ReleaseGroup(this, 'checkout', { services: [web, api, mailer], ...group });
  }
}

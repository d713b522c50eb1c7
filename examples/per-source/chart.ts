// Callers in two namespaces get a shift across versions and clusters. Only one of them also gets a timeout and outlier
// detection.
import { Chart, Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { MeshService, MeshServiceProps, PerSourcePolicy, Source, TlsMode } from '../../src';

export interface PerSourceProps {
  readonly namespace?: string;
  /** The image of each version. */
  readonly image?: (version: string) => string;
  /** Overrides for the service, such as another TLS mode. */
  readonly service?: Partial<MeshServiceProps>;
}

export class PerSourceChart extends Chart {
  constructor(
    scope: Construct,
    id: string,
    { namespace = 'bookinfo', image = bookinfoImage, service }: PerSourceProps = {},
  ) {
    super(scope, id, { namespace });

    const local = (version: string) => ({
      name: version,
      labels: { version },
      deployment: new kplus.Deployment(this, version, {
        metadata: { name: `reviews-${version}` },
        podMetadata: { labels: { app: 'reviews', version } },
        containers: [
          { image: image(version), ports: [{ name: 'http', number: 9080 }], securityContext: { user: 1000 } },
        ],
      }),
    });

    const reviews = new MeshService(this, 'reviews', {
      serviceName: 'reviews',
      selector: { app: 'reviews' },
      // v3 runs in the other cluster, so it is known here only by its label.
      versions: [local('v1'), local('v2'), { name: 'v3', labels: { version: 'v3' } }],
      tlsMode: TlsMode.ISTIO_MUTUAL,
      ...service,
    });

    new PerSourcePolicy(this, 'shift', {
      service: reviews,
      sources: [Source.inNamespace('default'), Source.inNamespace('istio-system')],
      shift: [
        reviews.backend({ version: 'v3', cluster: 'cluster2', weight: 75 }),
        reviews.backend({ version: 'v1', weight: 15 }),
        reviews.backend({ version: 'v2', weight: 10 }),
      ],
    });

    new PerSourcePolicy(this, 'ingress', {
      service: reviews,
      sources: [Source.inNamespace('istio-system')],
      timeout: Duration.seconds(1),
      outlierDetection: {
        consecutiveErrors: 10,
        interval: Duration.seconds(10),
        baseEjectionTime: Duration.minutes(2),
      },
    });
  }
}

const bookinfoImage = (version: string) => `istio/examples-bookinfo-reviews-${version}:1.20.2`;

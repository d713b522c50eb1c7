// The platform team's app: the controller, and one front door for the services that the teams list as public.
import { Chart, Duration } from 'cdk8s';
import { Construct } from 'constructs';
import { CanaryController, Credential, MeshRoute, PathMatch, ServiceReference } from '../../src';
import { PAYMENTS, SHOP } from './catalog';

export class ControllerChart extends Chart {
  constructor(scope: Construct) {
    super(scope, 'controller');

    new CanaryController(this, 'controller', {
      metadata: { name: 'cdk8s-mesh' },
      prometheusUrl: 'http://prometheus.monitoring:9090',
      maxConcurrentReleases: 10,
      allowedUrls: ['https://gates.example.com'],
      credentials: [
        Credential.bearerToken('https://gates.example.com', { secretName: 'gates' }),
        ...['shop', 'payments'].map((team) => Credential.secretUrl(team, { secretName: 'slack', key: team })),
      ],
    });
  }
}

export class FrontDoorChart extends Chart {
  constructor(scope: Construct) {
    super(scope, 'front-door', { namespace: 'ingress' });

    const route = new MeshRoute(this, 'route', {
      metadata: { name: 'www' },
      hosts: ['www.example.com'],
      gateways: ['ingress/public'],
    });
    // The first rule that matches decides, so the storefront's "/" comes last.
    for (const { name, namespace, ports, strategy, path } of [...PAYMENTS, ...SHOP]) {
      if (!path) continue;
      const backends = [ServiceReference.toCanaryService(name, { namespace, ports, strategy }).backend()];
      route.addRule({ name, paths: [PathMatch.prefix(path)], backends, timeout: Duration.seconds(10) });
    }
  }
}

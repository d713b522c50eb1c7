// Each team's chart, for an app of its own.
import { Chart, Duration } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { Alert, CanaryService, Check, Hook, MeshDefaults, PerSourcePolicy, Source } from '../../src';
import { Listing, PAYMENTS, SHOP } from './catalog';

const freeze = Hook.confirmRollout('freeze', 'https://gates.example.com/freeze');

/** The company's way to run a service. */
class TeamChart extends Chart {
  protected readonly services: Record<string, CanaryService> = {};

  constructor(scope: Construct, team: string, listings: Listing[]) {
    super(scope, team, { namespace: team });
    MeshDefaults.apply(this, { hooks: [freeze], alerts: [Alert.slack(team)] });

    for (const { name, ports, strategy } of listings) {
      const deployment = new kplus.Deployment(this, `${name}-deployment`, {
        metadata: { name },
        containers: [
          {
            image: `example.com/${name}:1.0.0`,
            ports: [
              { name: 'main', number: 8080 },
              { name: 'metrics', number: 9100 },
            ],
          },
        ],
      });
      this.services[name] = new CanaryService(this, name, {
        deployment,
        serviceName: name,
        ports,
        strategy,
        timeout: Duration.seconds(5),
      });
    }
  }
}

export class ShopChart extends TeamChart {
  constructor(scope: Construct) {
    super(scope, 'shop', SHOP);

    new PerSourcePolicy(this, 'crawlers', {
      service: this.services.search,
      sources: [Source.inNamespace('batch')],
      timeout: Duration.seconds(30),
    });
  }
}

export class PaymentsChart extends TeamChart {
  constructor(scope: Construct) {
    super(scope, 'payments', PAYMENTS);

    // The nearest scope wins, and a list replaces the one before it.
    MeshDefaults.apply(this, { checks: [Check.successRate(99.9), Check.latency(Duration.millis(250))] });
    MeshDefaults.apply(this.services.ledger, {
      hooks: [freeze, Hook.preRollout('audit', 'https://gates.example.com/audit')],
    });

    new PerSourcePolicy(this, 'from-shop', {
      service: this.services.fraud,
      sources: [Source.inNamespace('shop')],
      timeout: Duration.millis(200),
      connectionPool: { maxRequests: 100 },
    });
  }
}

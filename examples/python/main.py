"""A controller, and a service that it releases. twin.ts is the same app in TypeScript.

Install cdk8s-mesh in a virtual environment, and run `cdk8s synth` here.
"""

import os

import cdk8s_plus_27 as kplus
from cdk8s import App, Chart, Duration
from cdk8s_mesh import (
    CanaryController,
    CanaryService,
    Check,
    MeshPort,
    MeshRoute,
    OutlierDetection,
    PathMatch,
    PerSourcePolicy,
    RouteRule,
    Source,
    Strategy,
)

app = App()

platform = Chart(app, "platform", namespace="mesh-system")
CanaryController(
    platform,
    "controller",
    prometheus_url=os.getenv("PROMETHEUS_URL", "http://prometheus.monitoring:9090"),
)

shop = Chart(app, "shop", namespace=os.getenv("NAMESPACE", "shop"))
deployment = kplus.Deployment(shop, "deployment")
deployment.add_container(
    image=os.getenv("IMAGE", "example/api:1.0.0"),
    ports=[kplus.ContainerPort(name="http", number=8080)],
    readiness=kplus.Probe.from_http_get("/ready", port=8080),
)

api = CanaryService(
    shop,
    "api",
    deployment=deployment,
    service_name="api",
    ports=[MeshPort.http(80, target_port=8080)],
    strategy=Strategy.linear(step_weight=25, max_weight=50, interval=Duration.seconds(15)),
    checks=[Check.success_rate(99), Check.latency(Duration.seconds(1))],
)

MeshRoute(
    shop,
    "edge",
    hosts=["api.example.com"],
    gateways=["ingress/public"],
    rules=[RouteRule(paths=[PathMatch.prefix("/rest/")], rewrite_path="/", backends=[api.backend(port=80)])],
)

PerSourcePolicy(
    shop,
    "batch",
    service=api,
    sources=[Source.in_namespace("batch")],
    timeout=Duration.seconds(1),
    outlier_detection=OutlierDetection(consecutive_errors=10, base_ejection_time=Duration.minutes(2)),
)

app.synth()

"""One synth from Python, of the services in app.ts. It takes their number, that of the charts, and a folder to fill.

It prints the seconds from the first construct to the last file; loading modules is left out.
"""
import sys
import time

from cdk8s import ApiObject, App, Chart, Duration, JsonPatch
from cdk8s_mesh import CanaryService, MeshPort, MeshRoute, PathMatch, PerSourcePolicy, RouteRule, Source, ValueMatch


def add_service(chart, name):
    labels = {"app": name}
    ports = [{"name": "http", "containerPort": 8080}, {"name": "grpc", "containerPort": 9000}]
    pod = {"containers": [{"name": name, "image": f"{name}:1", "ports": ports}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    deployment = ApiObject(chart, f"{name}-deployment", api_version="apps/v1", kind="Deployment", metadata={"name": name})
    deployment.add_json_patch(JsonPatch.add("/spec", spec))
    service = CanaryService(
        chart,
        name,
        deployment=deployment,
        service_name=name,
        ports=[MeshPort.http(80, target_port=8080), MeshPort.grpc(9000)],
    )
    http, grpc = [service.backend(port=80)], [service.backend(port=9000)]
    MeshRoute(
        chart,
        f"{name}-route",
        hosts=[f"{name}.example.com"],
        gateways=["ingress/public"],
        rules=[
            RouteRule(paths=[PathMatch.grpc("shop.v1.Orders")], backends=grpc),
            RouteRule(paths=[PathMatch.regex(f"/{name}/[0-9]+")], headers={"x-beta": ValueMatch.present()}, backends=http),
            RouteRule(paths=[PathMatch.prefix("/rest/")], rewrite_path="/", backends=http),
        ],
    )
    PerSourcePolicy(
        chart,
        f"{name}-batch",
        service=service,
        sources=[Source.in_namespace("batch")],
        timeout=Duration.seconds(1),
        outlier_detection={"consecutive_errors": 10},
    )


services, chart_count, outdir = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
start = time.perf_counter()
app = App(outdir=outdir)
charts = [Chart(app, f"team-{i}", namespace=f"team-{i}") for i in range(chart_count)]
for i in range(services):
    add_service(charts[i % chart_count], f"service-{i}")
app.synth()
print(time.perf_counter() - start)

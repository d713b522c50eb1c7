"""Two public apps under canaries, as in test/support/public-charts.ts. It takes the corpus and a folder to fill."""
import sys

from cdk8s import App, Chart, Include
from cdk8s_mesh import AdoptedRoute, CanaryService

corpus, outdir = sys.argv[1:]
app = App(outdir=outdir)

chart = Chart(app, "boutique")
boutique = Include(chart, "app", url=f"{corpus}/online-boutique/kubernetes-manifests.yaml")
routes = Include(chart, "routes", url=f"{corpus}/online-boutique/istio-manifests.yaml")
for name in [
    "adservice", "cartservice", "checkoutservice", "currencyservice", "emailservice", "frontend", "paymentservice",
    "productcatalogservice", "recommendationservice", "shippingservice",
]:
    CanaryService(chart, name, deployment=boutique, deployment_name=name)
AdoptedRoute(chart, "inside", route=routes, route_name="frontend")
AdoptedRoute(chart, "edge", route=routes, route_name="frontend-route")

chart = Chart(app, "podinfo")
CanaryService(chart, "podinfo", deployment=Include(chart, "app", url=f"{corpus}/podinfo/rendered.yaml"))

app.synth()

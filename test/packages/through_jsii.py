"""What a Python app needs of the library that a TypeScript app does not show. It runs on the installed wheel."""
import re
import tempfile
import unittest

import cdk8s_mesh
import cdk8s_plus_27 as kplus
import jsii
from cdk8s import ApiObject, App, Chart, IAnyProducer, JsonPatch, Lazy, Testing
from cdk8s_mesh import CanaryService, Check, MeshPort, MeshRoute, MeshService, PathMatch, ServiceReference
from cdk8s_plus_27 import k8s


def shop(app=None, name="shop"):
    return Chart(app or Testing.app(), name, namespace=name)


def deployment(chart, kind=k8s.KubeDeployment):
    labels = {"app": "web"}
    container = k8s.Container(name="web", image="web:1", ports=[k8s.ContainerPort(name="http", container_port=80)])
    template = k8s.PodTemplateSpec(metadata=k8s.ObjectMeta(labels=labels), spec=k8s.PodSpec(containers=[container]))
    spec = k8s.DeploymentSpec(selector=k8s.LabelSelector(match_labels=labels), template=template)
    return kind(chart, "deployment", spec=spec)


@jsii.implements(IAnyProducer)
class Counter:
    calls = 0

    def produce(self):
        self.calls += 1
        return "counted"


class Synth(unittest.TestCase):
    def test_an_app_is_compiled_once_whatever_its_charts(self):
        for method in ["synth", "synth_yaml"]:
            with self.subTest(method), tempfile.TemporaryDirectory() as outdir:
                app, counter = App(outdir=outdir), Counter()
                for name in ["a", "b", "c"]:
                    chart = shop(app, name)
                    workload = deployment(chart)
                    workload.metadata.add("generateName", Lazy.any(counter))
                    CanaryService(chart, "web", deployment=workload)
                getattr(app, method)()
                self.assertEqual(counter.calls, 3)

    def test_a_deployment_reads_as_it_is_written(self):
        chart = shop()
        workload = kplus.Deployment(chart, "d", containers=[kplus.ContainerProps(image="web:1", port_number=80)])
        CanaryService(chart, "web", deployment=workload, ports=[MeshPort.http(80)])
        manifest = ApiObject.of(workload).to_json()
        self.assertTrue(manifest["spec"]["paused"])
        self.assertIn(manifest, Testing.synth(chart))

    def test_a_subclass_may_override_to_json(self):
        class Marked(k8s.KubeDeployment):
            def to_json(self):
                return {**super().to_json(), "marked": True}

        chart = shop()
        CanaryService(chart, "web", deployment=deployment(chart, Marked))
        [manifest] = [each for each in Testing.synth(chart) if each["kind"] == "Deployment"]
        self.assertEqual((manifest["marked"], manifest["spec"]["paused"]), (True, True))

    def test_late_calls_count(self):
        chart = shop()
        service = CanaryService(chart, "web", deployment=deployment(chart), checks=[])
        self.assertEqual(service.release.to_json()["spec"]["checks"], [])
        service.add_check(Check.success_rate(99))
        self.assertEqual([check["name"] for check in service.release.to_json()["spec"]["checks"]], ["success-rate"])

    def test_a_route_takes_a_reference_and_a_patch(self):
        search = ServiceReference.to_mesh_service("search", namespace="other", ports=[MeshPort.http(80)])
        route = MeshRoute(shop(), "route", service=search, rules=[{"backends": [search.backend()]}])
        route.find_object("VirtualService").add_json_patch(JsonPatch.add("/spec/novel", True))
        spec = ApiObject.of(route).to_json()["spec"]
        self.assertEqual((spec["exportTo"], spec["novel"]), (["."], True))


class DictsInLists(unittest.TestCase):
    def test_they_keep_their_snake_case_keys_at_any_depth(self):
        chart = shop()
        web = MeshService(chart, "web", deployment=deployment(chart))
        rule = {
            "paths": [PathMatch.prefix("/rest/")],
            "rewrite_path": "/",
            "retries": {"attempts": 2, "retry_on": ["5xx"]},
            "mirrors": [{"backend": web.backend(), "percent": 5}],
            "backends": [web.backend()],
        }
        route = MeshRoute(chart, "edge", hosts=["a.example.com"], gateways=["ingress/public"], rules=[rule])
        [written] = ApiObject.of(route).to_json()["spec"]["http"]
        self.assertEqual(written["rewrite"], {"uri": "/"})
        self.assertEqual(written["retries"], {"attempts": 2, "retryOn": "5xx"})
        self.assertEqual(written["mirrors"][0]["percentage"], {"value": 5})

    def test_every_list_of_structs_refuses_an_unknown_key(self):
        found = [(struct, name) for struct in structs() for name in lists_of_structs(struct)]
        self.assertIn((cdk8s_mesh.MeshRouteProps, "tls_rules"), found)
        for struct, name in found:
            # The conversion comes before the type checks, so the other props need no real values.
            props = {**dict.fromkeys(parameters(struct)), name: [{"no_such_key": 1}]}
            with self.subTest(f"{struct.__name__}.{name}"), self.assertRaisesRegex(TypeError, "no_such_key"):
                struct(**props)


def structs():
    classes = [getattr(cdk8s_mesh, name) for name in cdk8s_mesh.__all__]
    return [each for each in classes if hasattr(each, "__jsii_name_mapping__")]


def parameters(struct):
    return {name: hint for name, hint in struct.__init__.__annotations__.items() if name != "return"}


def lists_of_structs(struct):
    """The props whose annotation, which is text, allows a dict inside a list or a map."""
    return [name for name, hint in parameters(struct).items() if re.search(r"(Sequence|Mapping)\[.*Dict\[", hint)]


unittest.main()

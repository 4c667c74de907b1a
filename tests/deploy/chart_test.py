"""The Helm chart, given to a real kube-apiserver; and its pod, run by hand as a kubelet would."""
import json
import os
import secrets
import subprocess
from pathlib import Path
from unittest import mock

import yaml

from tests.deploy.tools import CHART, ToolTest, free_address, get, patiently
from tests.support.programs import BIN, BOXES, picture

EVERYTHING = {
    "image": {"pullSecrets": ["registry"]},
    "resources": {"cpus": 3, "memoryMiB": 1000},
    "settings": {"max-pixels": 25_000_000, "max-queue-wait": 2.5, "formats": "jpeg,png"},
    "http": {"enabled": True},
    "tls": {"secretName": "server", "clientCaSecretName": "client"},
    "tokens": {"secretName": "tokens", "key": "list"},
    "autoscaling": {"queueWait": {"enabled": True}},
    "disruptionBudget": {"maxUnavailable": "20%"},
    "serviceMonitor": {"enabled": True, "labels": {"release": "monitoring"}},
    "prometheusRule": {"enabled": True, "labels": {"release": "monitoring"}},
    "podAnnotations": {"note": "a: b"},
    "podLabels": {"team": "shop"},
    "priorityClassName": "system-cluster-critical",
    "nodeSelector": {"pool": "compute"},
    "tolerations": [{"key": "pool", "operator": "Exists"}],
}
LEAST = {
    "autoscaling": {"enabled": False},
    "disruptionBudget": {"enabled": False},
    "networkPolicy": {"enabled": False},
    "topologySpread": {"keys": []},
}


def operator_definition(kind):
    """Stands in for the Prometheus Operator's own, and accepts any spec."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.monitoring.coreos.com"},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [
                         {"name": "v1", "served": True, "storage": True, "schema": schema}]}}


class ChartTest(ToolTest):
    def helm(self, verb, values, release="kerf", **options):
        return self.tool("helm", verb, release, CHART, "--namespace=shop", "--values=-",
                         stdin=json.dumps(values), **options)

    def render(self, values, kind, release="kerf"):
        objects = yaml.safe_load_all(self.helm("template", values, release))
        return [found for found in objects if found and found["kind"] == kind]

    def create(self, manifest, **options):
        return self.tool("kubectl", "create", "--namespace=shop", "--warnings-as-errors",
                         "--validate=strict", "--filename=-", stdin=manifest, **options)

    def start_api_server(self):
        client, peer, api = f"http://{free_address()}", f"http://{free_address()}", free_address()
        self.daemon("etcd", f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
                    f"--listen-peer-urls={peer}", "--unsafe-no-fsync",
                    is_ready=lambda: get(f"{client}/health")[0] == 200)
        self.make_certificates()
        token = secrets.token_hex()
        Path("users.csv").write_text(f"{token},test,test,system:masters\n")
        Path("kubeconfig").touch(0o600)
        Path("kubeconfig").write_text(json.dumps({
            "clusters": [{"name": "test", "cluster": {"server": f"https://{api}",
                                                      "certificate-authority": "server.pem"}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test"}))
        self.enterContext(mock.patch.dict(os.environ, KUBECONFIG=os.path.abspath("kubeconfig"),
                                          KUBECACHEDIR=os.path.abspath("cache")))
        self.daemon(
            "kube-apiserver", f"--etcd-servers={client}", f"--secure-port={api.split(':')[1]}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24",
            "--tls-cert-file=server.pem", "--tls-private-key-file=server.key",
            "--token-auth-file=users.csv", "--service-account-issuer=test",
            "--service-account-key-file=client.pem",
            "--service-account-signing-key-file=client.key",
            is_ready=lambda: not subprocess.run(["kubectl", "get", "--raw=/readyz"],
                                                capture_output=True).returncode)

    def test_the_api_server_accepts_it_under_the_restricted_standard(self):
        self.start_api_server()
        shop = {"name": "shop", "labels": {"pod-security.kubernetes.io/enforce": "restricted",
                                           "pod-security.kubernetes.io/warn": "restricted"}}
        self.create(yaml.safe_dump_all([
            {"apiVersion": "v1", "kind": "Namespace", "metadata": shop},
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
            operator_definition("ServiceMonitor"), operator_definition("PrometheusRule")]))
        self.tool("kubectl", "wait", "--for=condition=Established", "crd", "--all")

        for release, values in {"kerf": {}, "all": EVERYTHING, "x" * 53: LEAST}.items():
            with self.subTest(release):
                self.create(self.helm("template", values, release))
                pod = self.render(values, "Deployment", release)[0]["spec"]["template"]
                pod |= {"apiVersion": "v1", "kind": "Pod"}
                pod["metadata"]["generateName"] = "pod-"
                self.create(json.dumps(pod))

        del pod["spec"]["containers"][0]["securityContext"]
        self.assertIn("violates PodSecurity", self.create(json.dumps(pod), succeeds=False))
        self.helm("install", LEAST, "installed")
        self.helm("upgrade", EVERYTHING, "installed")

    def test_mistaken_values_are_refused_by_name(self):
        for values, name in [({"replica": 3}, "replica"),
                             ({"resources": {"cpus": 0.5}}, "cpus"),
                             ({"settings": {"workers": 8}}, "workers"),
                             ({"networkPolicy": {"callers": []}}, "callers"),
                             ({"tls": {"clientCaSecretName": "ca"}}, "tls.secretName"),
                             ({"prometheusRule": {"enabled": True}}, "serviceMonitor")]:
            self.assertIn(name, self.helm("template", values, succeeds=False))

    def test_every_setting_is_a_flag(self):
        schema = json.loads((CHART / "values.schema.json").read_text())
        flags = self.tool(BIN / "kerf-server", "--help").split()
        for name in schema["properties"]["settings"]["propertyNames"]["enum"]:
            self.assertIn(f"--{name}", flags)

    def test_the_monitor_selects_one_service_and_the_rules_select_its_series(self):
        monitor, = self.render(EVERYTHING, "ServiceMonitor")
        service, = (service for service in self.render(EVERYTHING, "Service")
                    if monitor["spec"]["selector"]["matchLabels"].items()
                    <= service["metadata"]["labels"].items())
        self.assertIn(monitor["spec"]["endpoints"][0]["port"],
                      [port["name"] for port in service["spec"]["ports"]])
        job = service["metadata"]["labels"][monitor["spec"]["jobLabel"]]
        rules = self.render(EVERYTHING, "PrometheusRule")[0]["spec"]
        for rule in rules["groups"][0]["rules"]:
            self.assertIn(f'job="{job}", namespace="shop", service="{service["metadata"]["name"]}"',
                          rule["expr"])
        Path("rules.yml").write_text(yaml.safe_dump(rules))
        self.tool("promtool", "check", "rules", "rules.yml")

    def start_pod(self, pod, stored):
        """Returns the server, and where each named port now is."""
        container, = pod["containers"]
        for source in pod["volumes"][0]["projected"]["sources"]:
            for item in source["secret"]["items"]:
                Path(item["path"]).write_text(stored[source["secret"]["name"]][item["key"]])
        ports = {port["name"]: free_address() for port in container["ports"]}
        moved = {f"0.0.0.0:{port['containerPort']}": ports[port["name"]]
                 for port in container["ports"]}
        mount = container["volumeMounts"][0]["mountPath"]
        environment = [f"{variable['name']}={moved.get(value, value).replace(mount, '.')}"
                       for variable in container["env"] for value in [variable["value"]]]
        self.assertNotIn("0.0.0.0", str(environment))

        def probe(kind):
            request = container[f"{kind}Probe"]["httpGet"]
            return get(f"http://{ports[request['port']]}{request['path']}")[0]

        server = self.daemon("env", "-i", *environment, BIN / "kerf-server",
                             is_ready=lambda: probe("startup") == 200)
        return server, ports, probe

    def test_the_pod_passes_its_probes_with_mutual_tls_and_tokens_on(self):
        self.make_certificates()
        pod = self.render(EVERYTHING, "Deployment")[0]["spec"]["template"]["spec"]
        server, ports, probe = self.start_pod(pod, {
            "server": {"tls.crt": Path("server.pem").read_text(),
                       "tls.key": Path("server.key").read_text()},
            "client": {"ca.crt": Path("client.pem").read_text()},
            "tokens": {"list": secrets.token_hex()}})
        self.assertEqual((probe("readiness"), probe("liveness")), (200, 200))

        listening = json.loads(patiently(Path("env.log").read_text).splitlines()[0])
        self.assertEqual(pod["containers"][0]["resources"]["limits"],
                         {"cpu": "3", "memory": "1000Mi"})
        self.assertEqual((listening["workers"], listening["memory_budget_bytes"]), (3, 900 << 20))

        picture().save("discs.png")
        call = ["segment", "discs.png", "--box", BOXES[0], "--json", "--server", ports["grpc"]]
        trust, identity = ["--tls-ca=server.pem"], ["--tls-cert=client.pem", "--tls-key=client.key"]
        self.kerf(*call, *trust, *identity, "--token-file=tokens")
        self.kerf(*call, *trust, *identity, code=1, says="token")
        self.kerf(*call, *trust, "--token-file=tokens", code=1, says="cannot reach")

        server.terminate()
        patiently(lambda: probe("readiness") == 503)
        self.assertEqual(probe("liveness"), 200)
        self.assertEqual(server.wait(pod["terminationGracePeriodSeconds"]), 0)

"""Every query that Kerf ships, put to a real Prometheus that scrapes an overloaded server."""
import json
import math
import re
import shutil
import urllib.parse
from pathlib import Path

import yaml

from tests.deploy.tools import CHART, DEPLOY, ToolTest, free_address, get, patiently, replaced
from tests.support.programs import BOXES, picture

ALERTS = CHART / "files" / "alerts.yml"


class MonitoringTest(ToolTest):
    def start_prometheus(self, target):
        shutil.copy(ALERTS, ".")
        Path("prometheus.yml").write_text(replaced((DEPLOY / "prometheus.yml").read_text(), {
            "scrape_interval: 5s": "scrape_interval: 1s",
            "evaluation_interval: 15s": "evaluation_interval: 1s",
            "kerf:9464": target}))
        self.address = free_address()
        self.daemon("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                    f"--web.listen-address={self.address}",
                    is_ready=lambda: get(f"http://{self.address}/-/ready")[0] == 200)

    def api(self, path, **parameters):
        status, body = get(
            f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        self.assertEqual(status, 200, f"{parameters}: {body}")
        return json.loads(body)["data"]

    def values(self, query):
        return [float(series["value"][1]) for series in self.api("query", query=query)["result"]]

    def load(self, server):
        """Both tasks, with more calls at once than the queue holds, and a bad file."""
        Path("photos").mkdir(exist_ok=True)
        for index in range(40):
            picture(seed=index).save(f"photos/{index}.png")
        Path("photos/bad.png").write_text("not a picture")
        for task in ["--box", BOXES[0]], []:
            self.kerf("segment", "photos", *task, "--json", "--server", server.address, code=1)
        total = server.metric("kerf_requests_total")
        patiently(lambda: self.values("sum(kerf_requests_total)") == [total])

    def assert_answers(self, query):
        """It gives numbers, and each of its selectors and grouping labels matches some series."""
        values = self.values(query)
        self.assertTrue(values and all(map(math.isfinite, values)), f"{query}: {values}")
        selectors = re.findall(r"\w+\{.*?\}", query)
        self.assertTrue(selectors, query)
        labels = {"namespace", "service"}  # Kubernetes adds these.
        for selector in selectors:
            series = self.api("series", **{"match[]": selector})
            self.assertTrue(series, selector)
            labels.update(*series)
            for label, choices in re.findall(r'(\w+)=~"([\w|]+)"', selector):
                self.assertEqual({found[label] for found in series}, set(choices.split("|")))
        for group in re.findall(r"by \((.*?)\)", query):
            self.assertLessEqual(set(group.split(", ")), labels, query)

    def test_every_query_answers(self):
        server = self.server("--workers=1", "--max-queue=2")
        self.start_prometheus(server.listening["metrics_address"])
        patiently(lambda: self.values("up") == [1])
        # A series needs two samples to have a rate.
        self.load(server)
        self.load(server)
        self.assertGreater(server.metric("kerf_refusals_total", "QUEUE_FULL"), 0)

        dashboard = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())
        panels = [target["expr"].replace("$__rate_interval", "5m").replace("$namespace", ".*")
                  for panel in dashboard["panels"] for target in panel["targets"]]
        # A rule answers only while it is broken. Made to give 0 or 1, it must answer now.
        rules = [re.sub(r" (>=?|==) ", r" \1 bool ", rule["expr"])
                 for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]]
        adapter = yaml.safe_load((DEPLOY / "prometheus-adapter.yaml").read_text())
        scaling = replaced(adapter["rules"]["custom"][0]["metricsQuery"],
                           {"<<.GroupBy>>": "instance", "<<.LabelMatchers>>": 'job="kerf"'})
        for query in *panels, *rules, scaling:
            with self.subTest(query):
                self.assert_answers(query)

        loaded = self.api("rules")["groups"][0]["rules"]
        self.assertEqual([rule["health"] for rule in loaded], ["ok"] * len(rules))
        self.assertNotIn("firing", [rule["state"] for rule in loaded])
        self.assertTrue(all(rule["annotations"]["action"] for rule in loaded))
        print(f"{len(panels)} dashboard queries, {len(rules)} rules and the autoscaler's answered")

"""The Compose file as Compose itself reads it. Starting it would need a container engine."""
import json
from pathlib import Path

import yaml

from tests.deploy.tools import DEPLOY, ToolTest


class ComposeTest(ToolTest):
    def test_its_parts_refer_to_each_other(self):
        services = json.loads(self.tool("docker-compose", "--file", DEPLOY / "compose.yaml",
                                        "config", "--format=json"))["services"]
        self.assertTrue(Path(services["kerf"]["build"]["context"], "Dockerfile").is_file())
        files = {volume["target"]: yaml.safe_load(Path(volume["source"]).read_text())
                 for service in services.values() for volume in service.get("volumes", [])}
        hosts = {port["host_ip"] for service in services.values() for port in service["ports"]}
        self.assertEqual(hosts, {"127.0.0.1"})

        prometheus = files["/etc/prometheus/prometheus.yml"]
        self.assertIn("groups", files[f"/etc/prometheus/{prometheus['rule_files'][0]}"])
        target, = prometheus["scrape_configs"][0]["static_configs"][0]["targets"]
        self.assertIn(target.split(":")[0], services)

        source, = files["/etc/grafana/provisioning/datasources/kerf.yaml"]["datasources"]
        self.assertEqual(source["url"],
                         f"http://prometheus:{services['prometheus']['ports'][0]['target']}")
        provider, = files["/etc/grafana/provisioning/dashboards/kerf.yaml"]["providers"]
        home = services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
        self.assertEqual(str(Path(home).parent), provider["options"]["path"])
        self.assertIn("panels", files[home])

"""The deployment files, each judged by its own tool and, where it configures Foldergate, by Foldergate."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from foldergate.config.auth import AuthSettings
from foldergate.config.history import HistorySettings
from foldergate.config.loading import Launch
from foldergate.config.policy import LimitSettings
from foldergate.config.settings import Settings
from tests.support.site import FOLDERGATE
from tests.support.tools import PROJECT, program

DEPLOY = PROJECT / "deploy"


def run(*command, env=None):
    env = {"PATH": os.environ["PATH"]} | (env or {})
    result = subprocess.run(command, cwd=PROJECT, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def settings_with(monkeypatch, variables, launch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return launch.settings()


def compose(*options, **env):
    command = [program("docker-compose"), "--env-file", os.devnull, *options, "config", "--format", "json"]
    return json.loads(run(*command, env=env).stdout)["services"]


def test_compose_serves_a_folder_read_only_to_this_machine_alone(tmp_path, monkeypatch):
    services = compose(FOLDER=str(tmp_path))
    assert list(services) == ["foldergate"]
    service = services["foldergate"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert (service["volumes"][0]["source"], service["volumes"][0]["read_only"]) == (str(tmp_path), True)
    settings = settings_with(monkeypatch, service["environment"], Launch(folders=(tmp_path,)))
    assert settings.connector_url == "http://localhost:8000/mcp"


def test_the_https_profile_gives_caddy_and_foldergate_one_name(tmp_path, monkeypatch):
    services = compose("--profile", "https", DOMAIN="files.example.com")
    assert services["caddy"]["environment"] == {"DOMAIN": "files.example.com"}
    settings = settings_with(monkeypatch, services["foldergate"]["environment"], Launch(folders=(tmp_path,)))
    assert settings.connector_url == "https://files.example.com/mcp"


def test_the_caddyfile_is_valid(tmp_path):
    # `validate` loads the configuration and starts nothing: no listener, and no request for a certificate.
    env = {"DOMAIN": "files.example.com", "HOME": str(tmp_path)}
    result = run(program("caddy"), "validate", "--config", DEPLOY / "Caddyfile", env=env)
    assert '"level":"warn"' not in result.stderr


@pytest.fixture(scope="module")
def manifests():
    return run(program("kustomize"), "build", DEPLOY / "kubernetes").stdout


def test_the_manifests_fit_the_kubernetes_schemas(manifests, tmp_path):
    (tmp_path / "all.yaml").write_text(manifests)
    result = run(Path(sys.executable).with_name("kubernetes-validate"), "--strict", tmp_path / "all.yaml")
    assert result.stdout.count("passed for resource") == len(list(yaml.safe_load_all(manifests)))


def test_the_manifests_agree_with_the_configuration_that_they_mount(manifests, tmp_path, monkeypatch):
    objects = {item["kind"]: item for item in yaml.safe_load_all(manifests)}
    assert "Secret" not in objects
    config = tmp_path / "foldergate.toml"
    config.write_text(objects["ConfigMap"]["data"]["foldergate.toml"].replace('"/files"', f'"{tmp_path}"'))
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    variables = {entry["name"]: entry.get("value", "postgresql://from-the-secret") for entry in container["env"]}
    settings = settings_with(monkeypatch, variables, Launch(config))

    assert settings.public_url == f"https://{objects['Ingress']['spec']['rules'][0]['host']}"
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert ports == {"http": settings.port, "metrics": int(settings.metrics_address.rpartition(":")[2])}
    assert [port["targetPort"] for port in objects["Service"]["spec"]["ports"]] == ["http"]
    mounts = {Path(mount["mountPath"]): mount.get("readOnly", False) for mount in container["volumeMounts"]}
    assert mounts[settings.key_path.parent] and mounts[Path(variables["FOLDERGATE_CONFIG"]).parent]
    assert not mounts[settings.state_path.parent]
    assert pod["terminationGracePeriodSeconds"] > settings.limits.call_timeout_seconds + 10
    assert pod["enableServiceLinks"] is False


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")
def test_the_systemd_unit_is_valid_and_confined(tmp_path):
    unit = tmp_path / "foldergate.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/foldergate/bin/foldergate", FOLDERGATE))
    # A misspelt directive is only a warning.
    assert unit.name not in run(program("systemd-analyze"), "verify", unit).stderr
    run(program("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit)


def annotated(site):
    site.write({"docs/hr/pay.txt": "", "code/main.py": ""})
    return (DEPLOY / "foldergate.toml").read_text().replace("/srv/", f"{site.root}/")


def test_the_annotated_configuration_grants_what_it_says(site):
    site.configure(annotated(site))
    assert site.cli("check").startswith("OK")
    questions = ["carol read docs/hr/pay.txt", "bob read docs/hr/pay.txt", "bob write code/main.py", "carol read code"]
    answers = [site.run("explain", *question.split()).stdout.lower().startswith("allowed") for question in questions]
    assert answers == [True, False, True, False]


def test_its_commented_settings_exist_and_show_the_defaults(site):
    as_shipped = Launch(site.configure(annotated(site)).config).settings()
    switched_on = Launch(site.configure(re.sub(r"(?m)^#(?=[\w\[])", "", annotated(site))).config).settings()
    examples = {name for name, value in switched_on if value != getattr(as_shipped, name)}
    assert examples == {"metrics_address", "database_url", "secret_key_file", "auth"}
    assert switched_on.auth.model_copy(update={"providers": {}}) == as_shipped.auth


def test_it_leaves_no_setting_out():
    text = (DEPLOY / "foldergate.toml").read_text()
    names = {name for model in (Settings, AuthSettings, HistorySettings, LimitSettings) for name in model.model_fields}
    assert {name for name in names if not re.search(rf"\b{name}\b", text)} == {"config_file"}


def test_the_registry_entry_and_the_image_tag_carry_this_version(manifests):
    entry = json.loads((DEPLOY / "server.json").read_text())
    assert entry["version"] == version("foldergate")
    assert f"/foldergate:{version('foldergate')}\n" in manifests
    assert len(entry["description"]) <= 100
    [remote] = entry["remotes"]
    assert re.findall(r"\{(\w+)\}", remote["url"]) == list(remote["variables"])

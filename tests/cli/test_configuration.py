"""How settings are found, and how mistakes in them are reported."""

import os
import re
import socket
import stat
import subprocess

import pytest
from click.testing import CliRunner

from foldergate.cli.main import main
from foldergate.config.loading import Launch
from tests.support.client import Client
from tests.support.site import ALLOW_ALL, FOLDERGATE, Server

ROOT = '[roots.code]\npath = "files"\n'
RULE = '[[rules]]\nwho = ["*"]\nallow = ["read"]\npaths = ["code/**"]\n'
DENY = '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["inner/**"]\n'


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('pubic_url = "https://a.example"', "pubic_url: unknown key; did you mean public_url?"),
        (ROOT + "writeable = true", "roots.code.writeable: unknown key; did you mean writable?"),
        (ROOT + RULE + RULE + "zzz = 1", "rules[2].zzz: unknown key; the keys here are who, unless, allow"),
        (ROOT + RULE.replace("code/", "cod/"), "rules[1].paths: 'cod/**' starts with no root's name"),
        (ROOT + RULE.replace("code/**", "*.key"), "or with **/ for any depth"),
        (ROOT + RULE.replace('"*"', '"group:eng"'), "rules[1]: there is no group 'eng'; declare it"),
        (ROOT + RULE.replace('["*"]', '"alice"'), "rules[1].who: must be a list"),
        (ROOT + RULE.replace("read", "view"), "rules[1].allow[1]: Input should be 'read', 'write' or 'delete'"),
        (ROOT + '[[rules]]\nwho = ["*"]\ndeny = ["read"]', "`allow` and `deny` need `paths`"),
        (ROOT + '[[rules]]\nwho = ["*"]\ndeny_tools = ["raed_file"]', "there is no tool or prompt 'raed_file'"),
        (ROOT + '[roots.inner]\npath = "files/inner"', "roots.inner: overlaps roots.code"),
        ('[roots.code]\npath = "nowhere"', "nowhere is not a folder"),
        ('[limits]\nbytes_per_hour = "lots"', "limits.bytes_per_hour: could not parse"),
        ('public_url = "https://a.example/files"', "with no path"),
        ('database_url = "postgresql://u:hunter2@db/x"', "secret_key_file: needed with database_url"),
        ("[roots.code\n", "line 1"),
        ('secrets = [".env", "!tests/**"]', "secrets[2]: '!tests/**': an exemption is a name with no folder"),
        (DENY.replace("bob", "user:bob"), "rules[1]: 'user:bob' is nobody"),
        ('[groups]\nbob = ["x"]\n' + DENY, 'write "group:bob"'),
        ('[groups]\ng = ["user:x"]\n' + DENY.replace("bob", "group:g"), "'user:x' is nobody"),
        (DENY.replace("inner/**", "inner/** "), "remove the space"),
        (DENY.replace("inner", "files/inner"), "paths start inside the served folder; write 'inner/**'"),
        ('database_url = "mysql://u:hunter2@db/x"', "database_url: write postgresql://"),
        ('metrics_address = "x:99999"', "metrics_address: write a host and a port"),
        ('host = ""', "host: "),
    ],
)
def test_check_names_the_file_the_key_and_the_fix(site, toml, message):
    (site.root / "inner").mkdir()
    result = site.configure(toml).run("check")
    assert result.exit_code == 1
    assert f"{site.config}: " in result.stderr and message in result.stderr
    assert "hunter2" not in result.output


def test_check_warns_of_a_deny_on_a_folder_that_is_not_there_and_refuses_plain_http(site):
    result = site.configure(DENY).run("check")
    assert result.exit_code == 0 and "there is no inner just now" in result.stderr
    assert "TLS proxy" in site.configure('public_url = "http://files.example.com"').run("check").stderr


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("FOLDERGATE_DATABSE_URL", "postgresql://db/x", "did you mean FOLDERGATE_DATABASE_URL?"),
        ("FOLDERGATE_PORT", "x", "FOLDERGATE_PORT: Input should be a valid integer"),
        ("FOLDERGATE_ADMINS", "alice", "FOLDERGATE_ADMINS: write a list or a table as JSON"),
    ],
)
def test_a_mistake_in_a_variable_names_the_variable(site, name, value, message):
    site.env[name] = value
    assert message in site.run("check").stderr


def test_an_empty_variable_is_unset_and_other_programs_variables_are_left_alone(site, monkeypatch):
    for name in ("STATE_DIR", "SERVICE_HOST", "PORT_80_TCP", "TOKEN", "URL"):
        monkeypatch.setenv(f"FOLDERGATE_{name}", "" if name == "STATE_DIR" else "x")
    assert Launch(folders=(site.root,)).settings().state_dir is None


def test_one_file_has_one_state_by_whatever_way_it_is_named(site):
    (site.folder / "link").symlink_to(site.configure(ROOT).folder)
    ways = [site.folder, site.root / "..", site.folder / "link"]
    assert len({Launch(way / site.config.name).settings().state_path for way in ways}) == 1


def test_commands_given_only_the_state_mean_the_folder_that_was_served(site):
    site.write({"a.txt": "a\n"}).serve("--writable").client().ok("delete_file", file_path="a.txt")

    def output(*arguments):
        return CliRunner().invoke(main, [*arguments, *site.flags]).output

    assert "a.txt" in output("history", "list")
    assert output("explain", "owner", "write", "a.txt").startswith("allowed")
    assert "served folder" in output("backup", str(site.root / "copy"))


def test_tokens_can_be_listed_while_a_root_is_away(site):
    site.configure(ROOT).token("alice")
    site.root.rmdir()
    assert "alice" in site.cli("token", "list")


def test_a_file_saved_on_windows_is_read(site):
    site.configure("").config.write_bytes(b"\xef\xbb\xbf" + (ROOT + RULE).replace("\n", "\r\n").encode())
    assert site.cli("check").startswith("OK. roots: 1, groups: 0, rules: 1.")


def test_folders_cannot_be_named_both_ways(site):
    result = site.configure(ROOT).run("check", "--dir", str(site.root))
    assert result.exit_code == 1 and "keep one of the two" in result.stderr


def test_flags_override_variables_which_override_the_file(site, monkeypatch):
    site.configure(
        f'port = 1\nworkers = 1\nhost = "::1"\n{ROOT}[limits]\nconcurrent_calls = 3\nrequests_per_minute = 3'
    )
    for name, value in {"PORT": "2", "WORKERS": "2", "LIMITS__REQUESTS_PER_MINUTE": "2"}.items():
        monkeypatch.setenv(f"FOLDERGATE_{name}", value)
    settings = Launch(site.config, flags={"port": 3, "workers": None}).settings()
    assert (settings.port, settings.workers, settings.host) == (3, 2, "::1")
    assert (settings.limits.requests_per_minute, settings.limits.concurrent_calls) == (2, 3)
    assert settings.roots["code"].path == site.root


def test_serve_needs_no_options_and_prints_a_command_that_makes_a_working_token(site):
    site.write({"a.txt": "a\n"})
    server = Server(site, [FOLDERGATE, "serve", "--port", "0"], site.folder / "server", {}, cwd=site.root)
    site.cleanup.callback(server.kill)
    server.wait_until_ready()
    assert server.url in server.banner
    command = re.search(r"\S+ token create .*", server.banner)[0]
    output = subprocess.run(
        command, shell=True, env=os.environ | site.env, capture_output=True, text=True, cwd="/"
    ).stdout
    assert re.fullmatch(r"fg_\S+\n", output)
    client = Client(server.url, output.strip())
    site.cleanup.callback(client.close)
    assert client.ok("read_file", file_path="a.txt").endswith("\ta")
    (state,) = (site.folder / "home" / "foldergate").iterdir()
    assert stat.S_IMODE(state.stat().st_mode) == 0o700
    assert os.listdir(site.root) == ["a.txt"]


def test_servers_of_different_folders_do_not_share_state(site):
    site.write({"one/a": "", "two/a": ""})
    one, two = site.root / "one", site.root / "two"
    states = [Launch(folders=folders).settings().state_path for folders in [(one,), (two,), (one, two), (two, one)]]
    assert len(set(states)) == 3 and states[2] == states[3]


def refusal_of(site, *arguments, cwd=None):
    command = [FOLDERGATE, *arguments, "--state-dir", site.state]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, stdin=subprocess.DEVNULL, cwd=cwd)
    assert result.returncode != 0 and "Traceback" not in result.stderr
    return result.stderr


def test_serve_says_why_it_cannot_start(site):
    assert "is not a folder" in refusal_of(site, "serve", site.root / "missing")
    assert "is not a folder" in refusal_of(site, "serve", "~nobody-of-this-name")
    (site.root / ".aws").mkdir()
    assert "denies all of" in refusal_of(site, "serve", site.root / ".aws")
    assert "TLS proxy" in refusal_of(site, "serve", site.root, "--public-url", "http://files.example.com")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal_of(site, "serve", site.root, "--port", str(taken.getsockname()[1]))


def test_serve_never_guesses_the_top_of_the_disk(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:  # so that it could not start in any case
        assert "top of the disk" in refusal_of(site, "serve", "--port", str(taken.getsockname()[1]), cwd="/")


def test_stdio_never_guesses_a_folder(site):
    assert "Name a folder" in refusal_of(site, "stdio")
    assert "has no [roots]" in refusal_of(site, "stdio", "--config", site.configure(ALLOW_ALL).config)

"""The dashboard as a team deploys it: over Cloud Storage's emulator, and behind nginx with TLS."""

import os
import sys

import pytest
import requests
import trustme
from playwright.sync_api import expect

from slipwatch.workspace.events import read_edits
from slipwatch.workspace.store import Workspace
from tests.dashboard.browsing import go, press, serving
from tests.dashboard.posts import POSTS, TOKEN, write_posts
from tests.servers import free_port, program, running

pytestmark = pytest.mark.deployment

NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{front} ssl;
    ssl_certificate {folder}/server.pem;
    ssl_certificate_key {folder}/server.pem;
    location /slipwatch/ {{
      proxy_pass http://127.0.0.1:{back}/;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme;
    }}
  }}
}}
"""


def test_two_servers_follow_a_job_on_cloud_storage(visit, bucket, slipwatch, export, tmp_path):
    workspace = Workspace.at(f"{bucket}/w")
    with serving(workspace, "Asha") as first, serving(workspace, "Ben") as second:
        asha, ben = visit(first), visit(second)
        expect(asha.get_by_role("heading", name="No posts yet")).to_be_visible()
        slipwatch("detect", write_posts(tmp_path, POSTS), "--workspace", workspace.root)
        for page in (asha, ben):
            page.get_by_role("link", name="Pokhara").click()
        press(asha, "Confirm")
        expect(ben.locator(".detail")).to_contain_text("Confirmed by Asha")
        ben.locator(".post", has_text="Highway closed").get_by_text("Mark not relevant").click()
        expect(asha.locator(".detail")).to_contain_text("Answered by Ben")
        expect(asha.locator(".post")).to_have_count(4)

        slipwatch("forget", "--author", "asha", "--workspace", workspace.root)
        expect(ben.locator("#page")).not_to_contain_text("4 people killed")
        go(ben, "briefing?hours=date&from=2024-07-01")
        expect(ben.frame_locator("iframe").locator("body")).to_contain_text("Pokhara")
    assert [event["name"] for event in export("events", workspace.root) if event["status"] == "confirmed"] == [
        "Pokhara"
    ]


@pytest.fixture
def proxied(workspace, tmp_path):
    """The address of `slipwatch serve` under a path of nginx's, and the file of its certificate's authority."""
    nginx, front, back, authority = program("nginx", "install nginx"), free_port(), free_port(), trustme.CA()
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    (tmp_path / "nginx.conf").write_text(NGINX.format(folder=tmp_path, front=front, back=back))
    serve = [sys.executable, "-m", "slipwatch", "serve", "--workspace", workspace.root, "--port", back]
    with (
        running(
            [*serve, "--allow-host", "desk.example.org"],
            tmp_path / "serve.log",
            back,
            env=os.environ | {"SLIPWATCH_TOKEN": TOKEN},
        ),
        running([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"], tmp_path / "nginx.log", front),
    ):
        yield f"https://localhost:{front}/slipwatch/", str(tmp_path / "authority.pem")
    assert TOKEN not in (tmp_path / "serve.log").read_text()


def test_behind_a_tls_proxy(visit, proxied, workspace):
    url, authority = proxied
    with requests.Session() as program:
        program.trust_env, program.verify = False, authority
        assert program.get(f"{url}api/events").status_code == 401
        program.headers["Authorization"] = f"Bearer {TOKEN}"
        [event] = program.get(f"{url}api/events?place=Pokhara").json()["events"]
        assert "Secure" in program.get(f"{url}?token={TOKEN}", allow_redirects=False).headers["Set-Cookie"]

    page = visit(f"{url}#/events/{event['id']}", ignore_https_errors=True)  # as from an alert
    page.get_by_label("Your name").fill("Asha")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Sign in")
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
    press(page, "Confirm")
    expect(page.locator(".detail")).to_contain_text("Confirmed by Asha")
    assert [(edit.action, edit.event) for edit in read_edits(workspace)] == [("confirm", event["id"])]
    [cookie] = page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    page.context.add_cookies([cookie])
    assert page.goto(f"{url}api/summary").status == 401

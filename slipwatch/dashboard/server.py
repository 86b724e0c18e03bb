"""Listens, and serves until it is stopped."""

import gc
import getpass
import logging
import os
import socket
import sys
import threading
from contextlib import suppress

import waitress

from slipwatch.alerts.briefing.map import prepare_map
from slipwatch.dashboard.app import MOST_BODY_BYTES, create_app
from slipwatch.dashboard.guards import TOKEN_VARIABLE, Access
from slipwatch.dashboard.policy import TileServer
from slipwatch.dashboard.reading.follower import Follower
from slipwatch.dashboard.tiles import prepare_tiles
from slipwatch.files.threads import take_short_turns
from slipwatch.model.errors import SlipwatchError
from slipwatch.workspace.store import Workspace


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise SlipwatchError(f"cannot listen on {host} port {port} ({cause}); change --port or --host") from None


def _local_user(access: Access) -> str:
    """The login name, where the analyst is likely to be the one who started the server."""
    with suppress(OSError, KeyError):
        return getpass.getuser() if access.is_local else ""
    return ""


def _prepare_maps() -> None:
    prepare_tiles()
    prepare_map()


def serve(workspace: Workspace, access: Access, port: int, tile_server: TileServer | None, show_token: bool) -> None:
    """Serves until Ctrl-C. A token that nobody knows yet is shown, in a link that signs in."""
    with _listen(access.host, port) as listener:
        print(f"Reading {workspace.root}", file=sys.stderr)
        drawing = threading.Thread(target=_prepare_maps, daemon=True)
        drawing.start()
        follower = Follower(workspace)
        drawing.join()
        gc.freeze()  # a full collection over all that was just read would stall a request
        take_short_turns()

        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(access.host, access.host)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        link = f"{address}?token={access.token}" if show_token else address
        print(f"The dashboard is at {link} until you press Ctrl-C.", flush=True)
        if show_token:
            print(f"The link signs you in. Set {TOKEN_VARIABLE} for a token that outlasts a restart.", flush=True)
        logging.getLogger("waitress.queue").disabled = True
        with follower.following():
            waitress.serve(
                create_app(follower, access, _local_user(access) if show_token else "", tile_server),
                sockets=[listener],
                threads=8,
                ident="Slipwatch",
                max_request_body_size=MOST_BODY_BYTES,
                clear_untrusted_proxy_headers=False,  # X-Forwarded-Proto alone is read, and only makes a cookie Secure
            )

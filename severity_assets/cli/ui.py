"""`severity ui`: the Dagster UI with its daemon, and the reports' pages, all on loopback."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import webbrowser
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from urllib.parse import urlencode

from severity_assets.cli.shared import AddCommand, say
from severity_assets.errors import SeverityError

QUIET = ("--log-level", "error")
"""Otherwise the daemon prints two lines for every tick of every sensor."""


def register(add_command: AddCommand) -> None:
    ui = add_command("ui", help="open the assets in Dagster, with the sensor and the schedule on")
    ui.add_argument("--port", type=int, default=3000, metavar="N")
    ui.set_defaults(command=_ui)


def _ui(options: argparse.Namespace) -> None:
    from severity_assets.defs.assemble import build_definitions
    from severity_assets.defs.report_server import ADDRESS_VARIABLE, LOOPBACK, serve_reports
    from severity_assets.plan import make_plan
    from severity_assets.settings import find_home, load_settings

    # Built here too, so that a bad setting is one line and not a traceback from Dagster.
    specs = build_definitions(make_plan(load_settings())).resolve_all_asset_specs()
    home, port = find_home(), options.port
    address = f"http://{LOOPBACK}:{port}{first_screen(str(spec.group_name) for spec in specs)}"
    _check_free(LOOPBACK, port)
    environment = {
        "SEVERITY_HOME": str(home),
        "DAGSTER_HOME": str(_prepare_instance(home)),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PYTHONWARNINGS": os.environ.get("PYTHONWARNINGS", "ignore:Function `dev_command`"),
    }
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", "severity_assets"]
    with serve_reports(home / "reports", port + 1) as reports:
        say(f"The assets: {address}\nStop with Ctrl-C.")
        threading.Thread(target=_open_when_up, args=(LOOPBACK, port, address), daemon=True).start()
        # Ctrl-C reaches Dagster from the terminal, and it must be left to stop its children. Set
        # first, since a Dagster that inherits "ignore" from a script cannot be stopped at all.
        signal.signal(signal.SIGINT, lambda *_: None)
        dagster = subprocess.Popen(
            [*command, *QUIET, "--host", LOOPBACK, "--port", str(port)],
            env=os.environ | environment | {ADDRESS_VARIABLE: reports},
        )
        signal.signal(signal.SIGTERM, lambda *_: dagster.terminate())
        if dagster.wait():
            raise SeverityError("Dagster stopped with an error. Its cause is above.")


def first_screen(groups: Iterable[str]) -> str:
    """The graph and its list of assets, with every group open. Dagster starts with them shut."""
    ids = [f"global@global:{group}" for group in sorted(set(groups))]
    listed = {f"open-nodes[{index}]": each for index, each in enumerate(ids)}
    return f"/asset-groups?{urlencode(listed | {'expanded': ','.join(ids)})}"


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except (OSError, OverflowError) as error:
        raise SeverityError(
            f"--port {port}: cannot listen there ({error}). The UI may be running already; "
            "if not, choose another port."
        ) from None


def _prepare_instance(home: Path) -> Path:
    """Dagster's own folder. Its dagster.yaml is the user's to edit, so it is written only once."""
    from severity_assets.storage.files import explain_disk_errors, write_text

    folder = Path(os.environ.get("DAGSTER_HOME") or home / "dagster").expanduser().absolute()
    if not (folder / "dagster.yaml").exists():
        ours = resources.files("severity_assets.defs") / "dagster.yaml"
        with explain_disk_errors(folder):
            write_text(folder / "dagster.yaml", ours.read_text(encoding="utf-8"))
    return folder


def _open_when_up(host: str, port: int, address: str) -> None:
    """Only on a desktop, since a text browser would take over the terminal."""
    if sys.platform != "darwin" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        return
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((host, port)) == 0:
                break
        time.sleep(0.3)
    webbrowser.open_new_tab(address)

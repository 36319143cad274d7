import os
import subprocess
import sys
import time

import pytest
import requests

from severity_assets.defs.recovery import is_running
from severity_assets.defs.report_server import serve_reports


def test_a_process_is_running_only_if_it_is_the_one_that_announced_itself():
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    assert is_running(os.getpid(), since=time.time())
    assert not is_running(os.getpid(), since=0)
    assert not is_running(ended.pid, since=time.time())


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/a/report.html", "127.0.0.1", 200),
        ("/a/report.html", "elsewhere.example", 404),
        ("/a/collisions.parquet", "127.0.0.1", 404),
        ("/a/", "127.0.0.1", 404),
        ("/%2e%2e%2freport.html", "127.0.0.1", 404),
    ],
)
def test_the_server_gives_out_only_the_pages(tmp_path, path, host, status):
    (tmp_path / "reports" / "a").mkdir(parents=True)
    for name in ("reports/a/report.html", "reports/a/collisions.parquet", "report.html"):
        (tmp_path / name).write_text("content")
    with serve_reports(tmp_path / "reports", 0) as address:
        assert requests.get(address + path, headers={"Host": host}).status_code == status

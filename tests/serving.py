"""Run the real `luna serve`, on a port of its own choosing."""

import html
import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Got:
    status: int
    headers: object
    text: str

    @property
    def error(self):
        return html.unescape("".join(re.findall(r'<p class="error"[^>]*>(.*?)</p>', self.text, re.DOTALL)))


@dataclass
class Server:
    address: str
    process: subprocess.Popen

    def url(self, page, /, **state):
        return f"{self.address}{page}?{urlencode(state)}"

    def get(self, page, /, **state):
        return fetch(self.url(page, **state))


def fetch(url, method="GET", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        response = _DIRECT.open(urllib.request.Request(url, headers=named, method=method), timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Got(response.status, response.headers, response.read().decode())


@contextmanager
def served(path, *options, env=None):
    command = [sys.executable, "-m", "luna_db", "serve", path, "--port", "0", *(options or ["--no-open"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, process.stderr.read()
            yield Server(address, process)
        finally:
            process.send_signal(signal.SIGINT)
            complaints = process.communicate(timeout=30)[1]
    assert process.returncode == 0 and "Traceback" not in complaints, complaints

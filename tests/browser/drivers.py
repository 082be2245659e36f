"""Headless browsers behind one set of WebDriver commands. They talk over loopback and resolve no name."""

import contextlib
import json
import os
import pathlib
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request

WIDTH, HEIGHT = 1280, 1100

# Each command's name in Marionette, and its method and path over HTTP.
COMMANDS = {
    "Navigate": ("POST", "/url"),
    "Back": ("POST", "/back"),
    "Forward": ("POST", "/forward"),
    "Refresh": ("POST", "/refresh"),
    "ExecuteScript": ("POST", "/execute/sync"),
    "FindElement": ("POST", "/element"),
    "ElementClick": ("POST", "/element/{id}/click"),
    "ElementSendKeys": ("POST", "/element/{id}/value"),
    "PerformActions": ("POST", "/actions"),
    "TakeScreenshot": ("GET", "/screenshot"),
}


def start(stack, command, **options):
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
    stack.callback(process.terminate)
    return process


class Chromium:
    """Through ChromeDriver."""

    FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--window-size={WIDTH},{HEIGHT}"]

    def __init__(self, url):
        self.url = url

    @classmethod
    def launch(cls, stack, profile):
        driver = start(stack, ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        port = next(filter(None, (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)))[1]
        flags = cls.FLAGS + [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        browser = cls(f"http://127.0.0.1:{port}/session")
        browser.url += "/" + browser.request("POST", "", capabilities={"alwaysMatch": {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}}})["sessionId"]
        stack.callback(browser.request, "DELETE", "")
        return browser

    def replace_tab(self):
        """The new one has no history and no emulation, and the logs start empty."""
        handle = self.request("POST", "/window/new", type="tab")["handle"]
        self.request("DELETE", "/window")
        self.request("POST", "/window", handle=handle)
        self.complaints()

    def request(self, method, path, **body):
        data = json.dumps(body).encode() if method == "POST" else None
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(self.url + path, data, method=method)) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def call(self, command, **body):
        method, path = COMMANDS[command]
        return self.request(method, path.format(**body), **body)

    def devtools(self, command, **parameters):
        return self.request("POST", "/goog/cdp/execute", cmd=command, params=parameters)

    def complaints(self):
        """What is on the console, and what a page from a file requested other than itself."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.request("POST", "/se/log", type="performance")]
        requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        return self.request("POST", "/se/log", type="browser") + [
            request["request"]["url"] for request in requests
            if request["documentURL"].startswith("file:") and request.get("type") != "Document"]


class Firefox:
    """Through Marionette, its own protocol: a length, a colon, and [0, id, command, parameters]."""

    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
                   "network.trr.mode": 5, "network.captive-portal-service.enabled": False,
                   "network.connectivity-service.enabled": False, "browser.startup.page": 0,
                   "dom.ipc.processPrelaunch.enabled": False}

    def __init__(self, stack, profile):
        pathlib.Path(profile, "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in self.PREFERENCES.items()))
        program = shutil.which("firefox-esr") or "firefox"
        browser = start(stack, [program, "--headless", "--marionette", "--no-remote", "--profile", profile],
                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                        env={**os.environ, "HOME": profile, "MOZ_HEADLESS_WIDTH": str(WIDTH),
                             "MOZ_HEADLESS_HEIGHT": str(HEIGHT)})
        port = pathlib.Path(profile, "MarionetteActivePort")
        while not (port.exists() and port.read_text()):
            assert browser.poll() is None, "Firefox did not start"
            time.sleep(0.05)
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", int(port.read_text()))))
        self.stream = stack.enter_context(connection.makefile("rwb"))
        self.sent = 0
        self.receive()
        self.call("NewSession")
        self.call("SetWindowRect", width=WIDTH, height=HEIGHT)

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **body):
        self.sent += 1
        message = json.dumps([0, self.sent, "WebDriver:" + command, body]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def complaints(self):
        """Marionette has no log to ask."""
        return []


def new_profile(stack):
    return stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))


@contextlib.contextmanager
def connected(name):
    """A Firefox of the test's own, or a tab in the Chromium whose session $CHROMIUM_SESSION names."""
    with contextlib.ExitStack() as stack:
        if name == "firefox":
            yield Firefox(stack, new_profile(stack))
        else:
            browser = Chromium(os.environ["CHROMIUM_SESSION"])
            browser.replace_tab()
            yield browser


def keep_chromium():
    """Prints its session, and keeps it until this process is ended. A start costs more than most tests."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with contextlib.ExitStack() as stack:
        print(Chromium.launch(stack, new_profile(stack)).url, flush=True)
        signal.pause()


if __name__ == "__main__":
    keep_chromium()

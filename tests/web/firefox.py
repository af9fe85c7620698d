"""Driving the system's Firefox by WebDriver BiDi. Playwright drives only its own build of it."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.servers import free_port
from tests.web.browsing import COMPILING_MS

_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._ids = itertools.count()
        self.errors = []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        asked = next(self._ids)
        self._socket.send(json.dumps({"id": asked, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(COMPILING_MS / 1000))).get("id") != asked:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def until(self, expression):
        """Wait for a JavaScript expression to be true, and return it as BiDi describes it."""
        script = f"""(async () => {{
            const $ = (selector) => document.querySelector(selector);
            for (let value; ; await new Promise((later) => setTimeout(later, 50))) {{
                if (value = {expression}) return value;
            }}
        }})()"""
        target = {"context": self.context}
        answer = self.send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"]

    def _shown(self, selector):
        return self.until(f"$({selector!r})?.checkVisibility() && $({selector!r})")

    def text(self, selector):
        self._shown(selector)
        return self.until(f"$({selector!r}).innerText")["value"]

    def click(self, selector):
        origin = {"type": "element", "element": self._shown(selector)}
        self.until(f"!$({selector!r}).scrollIntoView({{block: 'center'}})")
        steps = [
            {"type": "pointerMove", "x": 0, "y": 0, "origin": origin},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self._act("pointer", steps)

    def type(self, selector, text):
        self.click(selector)
        self._act(
            "key", [{"type": way, "value": key} for key in text for way in ("keyDown", "keyUp")]
        )

    def choose_file(self, selector, path):
        element = self._shown(selector)
        self.send("input.setFiles", context=self.context, element=element, files=[str(path)])

    def _act(self, device, steps):
        actions = [{"type": device, "id": device, "actions": steps}]
        self.send("input.performActions", context=self.context, actions=actions)


@contextmanager
def firefox(profile):
    """A tab of a new Firefox, whose settings go in the empty folder `profile`."""
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _OFFLINE.items()
    )
    (profile / "user.js").write_text("\n".join(lines))
    port = free_port()
    flags = ["--headless", "--no-remote", "--profile", profile, f"--remote-debugging-port={port}"]
    with subprocess.Popen(
        [find_firefox(), *flags],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"HOME": str(profile)},
    ) as process:
        try:
            assert any(b"BiDi listening" in line for line in process.stderr), (
                "Firefox did not start"
            )
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()

"""Drives headless Chromium over its debugging pipe. No host name resolves."""

import base64
import json
import os
import signal
import subprocess

_FLAGS = """--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run
--disable-component-update --disable-dev-shm-usage --no-proxy-server --remote-debugging-pipe"""

_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowLeft": 37, "ArrowDown": 40}
DESKTOP, PHONE = (1280, 900), (390, 844)


class Browser:
    def __init__(self, profile):
        command = ["chromium", *_FLAGS.split(), f"--user-data-dir={profile}"]
        command.append("--host-resolver-rules=MAP * ~NOTFOUND")
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._unread, self._last_id, self._session, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def open(self, path, address="", size=DESKTOP, scheme="light"):
        self._load("Page.navigate", url="about:blank")
        screen = {"width": size[0], "height": size[1], "mobile": size == PHONE}
        self.call("Emulation.setDeviceMetricsOverride", deviceScaleFactor=1, **screen)
        self.call("Emulation.setTouchEmulationEnabled", enabled=size == PHONE)
        colours = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", media="", features=[colours])
        self._load("Page.navigate", url=f"{path.as_uri()}#{address}".removesuffix("#"))

    def reload(self):
        self._load("Page.reload")

    def _load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.named("Page.loadEventFired"):
            self.events.append(self._receive())

    def named(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    @property
    def problems(self):
        return self.named("Runtime.exceptionThrown", "Log.entryAdded", "Runtime.consoleAPICalled")

    def evaluate(self, expression):
        options = {"returnByValue": True, "awaitPromise": True}
        answer = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression):
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{nodes}.map((node) => {expression})")

    def texts(self, selector):
        """As a reader sees them: what is not displayed is left out."""
        texts = self.each(selector, "node.checkVisibility() ? node.innerText : null")
        return [" ".join(text.split()) for text in texts if text is not None]

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def box(self, selector, text=""):
        """Of the first that has the text, once it has been scrolled to."""
        return self.evaluate(
            f"""{{
                const nodes = [...document.querySelectorAll({json.dumps(selector)})];
                const node = nodes.find((node) => node.textContent.includes({json.dumps(text)}));
                node.scrollIntoView({{ block: "center" }});
                node.getClientRects()[0].toJSON();
            }}"""
        )

    def click(self, selector, text=""):
        box = self.box(selector, text)
        self.drag(*[(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)] * 2)

    def choose(self, field, value):
        node = f"document.getElementById('{field}')"
        self.evaluate(
            f"{node}.value = {json.dumps(value)}; {node}.dispatchEvent(new Event('input'))"
        )

    def drag(self, start, end):
        for kind, (x, y) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def swipe(self, start, end):
        (x, y), (right, down) = start, (end[0] - start[0], end[1] - start[1])
        for step in range(9):
            points = [{"x": x + right * step / 8, "y": y + down * step / 8}]
            kind = "touchMove" if step else "touchStart"
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=points)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def press(self, *keys, shift=False):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": _KEY_CODES[key], "modifiers": 8 * shift}
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
            self.settle()

    def step_history(self, steps):
        listen = "addEventListener('hashchange', done, { once: true })"
        self.evaluate(f"new Promise((done) => {{ {listen}; history.go({steps}); }}).then(() => 0)")

    def settle(self):
        """Events that are on their way, such as a change of address, arrive within two frames."""
        self.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def close(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def call(self, method, **params):
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != self._last_id:
            self.events.append(answer)
        assert "result" in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            data = self._process.stdout.read1(1 << 20)
            assert data, "Chromium has exited"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

"""A page of xperf's, used as a reader would use it."""

import base64
import contextlib
import json
import os
import pathlib
import re
import subprocess
import time

from drivers import connected

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
BACKSPACE, ENTER, SHIFT, ESCAPE = "\ue003", "\ue007", "\ue008", "\ue00c"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"

PRELUDE = """const { address, graph, timeline } = window.xperf ?? {}, $ = text => document.querySelector(text);
    const all = text => [...document.querySelectorAll(text)];
    const pixels = (canvas, x, y, width, height) => {
        // From a copy, since reading a canvas twice earns a warning.
        const copy = new OffscreenCanvas(width, height).getContext("2d");
        copy.drawImage(canvas, Math.floor(x), Math.floor(y), width, height, 0, 0, width, height);
        return [...copy.getImageData(0, 0, width, height).data];
    };"""

# All that a reader sees of the view. The texts that follow the pointer are left out.
VIEW = """({
    controls: all("select, input").map(control => control.value),
    texts: ["summary", "total", "states", "range", "matched", "focus", "empty", "legend", "table"].map(
        id => $("#" + id).hidden || $("#" + id).textContent),
    zoom: graph.scene.top.depth, inverted: $("#invert").ariaPressed, theme: document.documentElement.className,
    boxes: graph.rows.map(row => row.map(({ box }) => [box.name, box.weight, graph.scene.colours.fill(box)])),
})"""


def equal(got, expected):
    assert got == expected, f"expected {expected!r}, got {got!r}"


def contains(text, part):
    assert part in text, f"expected {part!r} in {text!r}"


def report(*options):
    """The first event of the same report in JSON."""
    return json.loads(subprocess.check_output([os.environ["XPERF"], "report", "--json", *options],
                                              stdin=subprocess.DEVNULL))["events"][0]


def contrast(*colours):
    """As WCAG defines it."""
    def luminance(colour):
        return sum(weight * (level / 255 / 12.92 if level <= 10 else ((level / 255 + 0.055) / 1.055) ** 2.4)
                   for weight, level in zip((0.2126, 0.7152, 0.0722), colour))
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, view=""):
        self.driver.call("Navigate", url=pathlib.Path(path).resolve().as_uri() + view)

    def value(self, expression, *arguments):
        """Once what is due has been drawn."""
        script = f"{PRELUDE} return new Promise(done => requestAnimationFrame(done)).then(() => {expression})"
        return self.driver.call("ExecuteScript", script=script, args=arguments)

    def wait_until(self, expression, *arguments):
        deadline = time.monotonic() + 30
        while not self.value(expression, *arguments):
            assert time.monotonic() < deadline, f"never true: {expression}"

    def text(self, selector):
        return self.value("$(arguments[0]).textContent", selector)

    def texts(self, selector):
        return self.value("all(arguments[0]).map(each => each.textContent)", selector)

    def area(self, selector, index=0):
        return self.value("all(arguments[0]).at(arguments[1]).getBoundingClientRect().toJSON()", selector, index)

    def view(self):
        self.wait_until("!address.timer")
        return self.value(VIEW)

    def back(self):
        self.view()
        self.driver.call("Back")

    def reload(self):
        self.view()
        self.driver.call("Refresh")

    def check_kept(self):
        """The view is the same after a reload, and after leaving the page and going Back."""
        view = self.view()
        self.reload()
        equal(self.view(), view)
        pathlib.Path("elsewhere.html").write_text('<!DOCTYPE html><link rel="icon" href="data:,">')
        self.open("elsewhere.html")
        self.driver.call("Back")
        equal(self.view(), view)

    @contextlib.contextmanager
    def step(self):
        """What is done inside changes the view. The new one is kept, and one Back undoes it."""
        before = self.view()
        yield
        after = self.view()
        assert after != before, "nothing changed"
        self.check_kept()
        self.back()
        equal(self.view(), before)
        self.driver.call("Forward")
        equal(self.view(), after)

    def find(self, xpath):
        return self.driver.call("FindElement", using="xpath", value=xpath)[ELEMENT]

    def choose(self, text, within=""):
        """Clicks the button or the option with that text."""
        scope = f"//*[@id='{within}']" if within else ""
        self.driver.call("ElementClick", id=self.find(f"({scope}//button|{scope}//option)[normalize-space()='{text}']"))

    def type(self, identifier, keys):
        self.driver.call("ElementSendKeys", id=self.find(f"//*[@id='{identifier}']"), text=keys)

    def press(self, key):
        """Wherever the focus is."""
        steps = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.driver.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def search(self, text):
        """Returns the share that matched."""
        self.value("$('#search').select()")
        self.press(BACKSPACE)
        self.type("search", text)
        return float(self.text("#matched").split("%")[0])

    def gesture(self, *steps, pointer="mouse"):
        """A step is a place to move to, "Down" or "Up"."""
        actions = [{"type": "pointer" + step, "button": 0} if isinstance(step, str) else
                   {"type": "pointerMove", "x": int(step[0]), "y": int(step[1]), "duration": 0} for step in steps]
        self.driver.call("PerformActions", actions=[
            {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": actions}])

    def on_lane(self, lane, fraction):
        area = self.area(".lane:not(.axis) canvas", lane)
        return area["x"] + area["width"] * fraction, area["y"] + area["height"] / 2

    def drag_range(self, first, *fractions):
        self.gesture(self.on_lane(0, first), "Down", *[self.on_lane(0, at) for at in fractions], "Up")

    def lane_value(self, lane, fraction):
        self.gesture(self.on_lane(lane, fraction))
        return self.text("#tip")

    def lane_column(self, lane, fraction):
        """The colours at one time, from the top down, with their opacity."""
        data = self.value("""{
            const canvas = all(".lane:not(.axis) canvas").at(arguments[0]);
            return pixels(canvas, canvas.width * arguments[1], 0, 1, canvas.height);
        }""", lane, fraction)
        return [data[i:i + 4] for i in range(0, len(data), 4)]

    def locate(self, name):
        """A place in the first box of that name, on the canvas."""
        return self.value("""graph.rows.flat().filter(({ box }) => box.name === arguments[0]).map(
            ({ box, x, width }) => [x + width - 4, graph.yOf(box.depth) - graph.frame.scrollTop + 1])[0]""", name)

    def on_box(self, name):
        (x, y), area = self.locate(name), self.area("#graph canvas")
        return area["x"] + x, area["y"] + y + 8

    def click_box(self, name):
        self.gesture(self.on_box(name), "Down", "Up")

    def colour(self, name):
        """Red, green and blue, as drawn."""
        return self.value("pixels(graph.canvas, ...arguments, 1, 1).slice(0, 3)", *self.locate(name))

    def boxes(self, depth):
        """The names in one row of the graph, with their widths in percent."""
        return self.value("""Object.fromEntries((graph.rows[arguments[0]] ?? []).map(({ box, width }) =>
            [box.name, Math.round(100 * width / graph.canvas.clientWidth)]))""", depth)

    def top(self):
        """The name of the box that is zoomed into."""
        return self.value("graph.scene.top.name")

    def column(self, index):
        return self.value("all('tbody tr').map(row => [...row.cells].at(arguments[0]).textContent)", index)

    def become_phone(self):
        """Only Chromium can."""
        self.driver.devtools("Emulation.setDeviceMetricsOverride", width=390, height=844, deviceScaleFactor=1,
                             mobile=True)
        self.driver.devtools("Emulation.setTouchEmulationEnabled", enabled=True)
        self.reload()

    def screenshot(self, path):
        pathlib.Path(path).write_bytes(base64.b64decode(self.driver.call("TakeScreenshot", full=False)))


@contextlib.contextmanager
def opened(path, browser="chromium"):
    """On leaving, the console must be empty, and nothing but the page requested."""
    with connected(browser) as driver:
        page = Page(driver)
        page.open(path)
        try:
            yield page
        finally:
            if directory := os.environ.get("XPERF_SCREENSHOTS"):
                test = re.sub(r"\W+", "-", os.environ.get("BATS_TEST_DESCRIPTION", ""))[:60]
                page.screenshot(f"{directory}/{test}-{browser}.png")
            equal(driver.complaints(), [])

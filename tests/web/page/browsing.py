"""A browser tab that remembers what went wrong in it."""

from urllib.parse import urlencode

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

NARROW = {"width": 375, "height": 700}
WIDE = {"width": 1280, "height": 800}


class Tab:
    def __init__(self, context, url):
        self.url = url
        self.page = context.new_page()
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._logged)
        context.on("request", lambda request: self.requests.append(request.url))

    def _logged(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} {message.location['url']}")

    def open(self, view, **params):
        """Returns the view's heading."""
        address = f"{self.url}/#/{view}" + (f"?{urlencode(params)}" if params else "")
        if old := self.page.query_selector("h1"):
            old.evaluate("heading => heading.remove()")
        self.page.goto(address)
        heading = self.page.locator("main:not([aria-busy]) h1")
        heading.wait_for()
        return heading

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def saved(self):
        expect(self.page.locator("#saved")).to_have_text("All saved")

    def forgive(self, text):
        """Chromium logs every request that fails, also those that a test is about."""
        self.errors = [error for error in self.errors if text not in error]

    def violations(self):
        # The report's frame runs no script, so axe cannot enter it.
        found = Axe().run(self.page, options={"resultTypes": ["violations"], "iframes": False}).response["violations"]
        return [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in found]

    def overflow(self):
        return self.page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")

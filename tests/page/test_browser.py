"""The page in a real browser."""

import os
import shutil
from contextlib import closing

import pytest

from rffi.page import server
from rffi.page.address import Address
from statuses import incident, radio, status, survey

MARKUP = '"><img src=x onerror=alert(1)>{{7*7}}' + "W" * 40
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-background-networking"),
    *("--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
)


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs the packages chromium and chromium-driver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in (*FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.implicitly_wait(30)
        yield chrome


def test_the_page_keeps_text_as_text_and_itself_current(browser):
    def find(selector):
        return browser.find_element("css selector", selector)

    def value(expression):
        return browser.execute_script(f"return {expression}")

    radios = [radio("ap", name=f"{MARKUP}\N{RIGHT-TO-LEFT OVERRIDE}", ssids=(MARKUP,))]
    shown = [status([incident(2, MARKUP), incident(1)], radios, MARKUP)]
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    serving = server.Server(Address("127.0.0.1", 0), lambda: shown[-1], lambda: survey(MARKUP))
    with closing(serving):
        browser.get(serving.url)
        assert find(".radio bdi").text == f"{MARKUP}\\u202e"
        assert find("#survey bdi").text == MARKUP
        assert find("#incident-2 bdi").text == MARKUP and not value("document.images.length")
        assert find("#incident-2 .differs").text.split()[2:] == ["1.25", "-7.5", "differs"]
        assert "10 of 100 bursts" in find("#bursts").text and "25%" in find("#sensor").text
        assert value("document.documentElement.scrollWidth") <= phone["width"]

        backgrounds = set()
        for scheme in ("light", "dark"):
            media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
            browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
            backgrounds.add(find("body").value_of_css_property("background-color"))
        assert len(backgrounds) == 2

        find("#incident-1 summary").click()
        incidents = [incident(3), incident(2, age_s=999), incident(1)]
        shown.append(status(incidents, radios, is_deaf=True, troubles=("The radio is gone.",)))
        assert "Deaf" in find("#tile-sensor.bad").text and browser.title.startswith("Deaf: (2)")
        listed = "[...document.querySelectorAll('details')].map(each => [each.id, each.open])"
        assert value(listed) == [["incident-3", True], ["incident-1", True], ["incident-2", False]]
        assert browser.get_log("browser") == []
    assert "does not answer" in find("#lost:not([hidden])").text

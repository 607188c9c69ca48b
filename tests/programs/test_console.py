"""The console, in headless Chromium."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from support import ANALYST, CARD, SCORING, charge, eventually, habits

pytestmark = pytest.mark.release_only
HOSTILE = '<img src=x onerror="document.title=1">'


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def shows(self, text):
        eventually(lambda: text in self.find("body").text, 30)

    def sign_in(self, server, key=ANALYST):
        self.driver.get(f"{server.url}/console")
        self.find("#key").send_keys(key, Keys.ENTER)


@pytest.fixture
def page():
    options = webdriver.ChromeOptions()
    for flag in (
        "headless=new",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
        "no-proxy-server",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1280,1000")
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    yield Page(driver)
    faults = [entry["message"] for entry in driver.get_log("browser") if entry["source"] != "network"]
    driver.quit()
    assert not faults


def test_from_signing_in_to_a_verdict_that_changes_a_later_score(serve, page):
    server = serve()
    odd = charge("odd", 40.1, 1800, merchant="jeweller", merchant_name=HOSTILE)
    server.score_all(habits() + habits("other", "o") + [odd, odd | {"id": "twin", "card": "other", "amount": 900}])
    later = odd | {"id": "later", "time": odd["time"] + 7200}
    assert server.dry_run(later)["decision"] == "review"

    page.sign_in(server)
    page.shows(HOSTILE)
    page.press(Keys.ENTER)
    page.shows("Beside its precedents")
    assert page.find("mark").text.endswith(".00") and page.driver.title == "Precedent"
    page.press("m")
    page.shows("900.00")
    page.press("n", HOSTILE, Keys.ESCAPE, "g")
    page.shows("is marked genuine")
    assert server.dry_run(later)["decision"] == "approve"
    assert eventually(lambda: "id=twin" in page.driver.current_url)

    page.press("u")
    page.shows("label withdrawn")
    assert f"genuine, by desk-1 – {HOSTILE}" in page.find("#history").text
    assert server.dry_run(later)["decision"] == "review"
    page.press("f")
    page.shows("is marked fraud")

    page.press("2")
    page.find("#card").send_keys(CARD, Keys.ENTER)
    page.shows("grocer")
    assert CARD not in page.driver.current_url + page.driver.page_source
    page.press(Keys.ESCAPE, "3")
    page.shows("1 of 1 (100%)")
    page.find("#threshold").send_keys(Keys.HOME)
    page.shows("Of all charges\n100%")
    ActionChains(page.driver).click_and_hold(page.find("canvas")).move_by_offset(100, 0).release().perform()
    assert int(page.find("#threshold").get_property("value")) > 40
    page.press("4")
    page.shows("No shadow model is running")


def test_wrong_keys_empty_views_and_errors(serve, page):
    server = serve()
    assert "default-src 'none'" in server.call("/console", key=None).headers["Content-Security-Policy"]
    for key, text in (("wrong", "not known"), (SCORING, "scoring key"), (ANALYST, "No alerts are open")):
        page.sign_in(server, key)
        page.shows(text)
    page.press("2")
    page.find("#charge-id").send_keys("missing", Keys.ENTER)
    page.shows("no stored charge has it")
    server.stop()
    page.press("3")
    page.shows("The service cannot be reached")

"""The HTML pages, in a headless Chromium."""
import csv
import os
import shutil
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from program import PATIENCE

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
             "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1400,900",
             "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
    for flag in flags + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument("--" + flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, driver, path):
        self.driver = driver
        self.folder = path.parent
        driver.get(path.as_uri())
        assert driver.get_log("browser") == []

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return "\n".join(self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)", selector))

    def titles(self):
        """Of the plots that are not folded away."""
        return self.text("figcaption b").splitlines()

    def unfold(self):
        self.driver.execute_async_script("""
            const opened = [...document.querySelectorAll("#charts details:not([open])")].map((fold) =>
              new Promise((done) => { fold.addEventListener("toggle", done); fold.open = true; }));
            Promise.all(opened).then(() => arguments[0]())""")
        return self

    def figure(self, title):
        return self.all("figure")[self.titles().index(title)]

    def save(self, title, kind):
        """Clicks a plot's button, and returns the file that the browser has saved."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(folder)})
        self.figure(title).find_element(By.CLASS_NAME, kind).click()
        deadline = time.monotonic() + PATIENCE
        while not [path for path in folder.glob(f"*.{kind}") if path.stat().st_size > 0]:
            assert self.driver.get_log("browser") == [] and time.monotonic() < deadline
            time.sleep(0.02)
        return next(folder.glob(f"*.{kind}"))

    def curves(self, title):
        """A plot's rows, by the names of its curves."""
        curves = {}
        with self.save(title, "csv").open(newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                curves.setdefault(row["curve"], []).append(row)
        return curves

"""Two guests joined by a cable. The first has a second link, whose other end is a socket on the host."""
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from lab.guest import PROJECT, Guest, Link
from lab.image import prepare


class Lab:
    def __init__(self, folder, stack):
        image = prepare(PROJECT / "build/lab")
        self.frames = Link(folder / "frames", True, "198.51.100.1")
        self.first = Guest(image, folder / "first", 1,
                           [Link(folder / "cable", True, "192.0.2.1"), self.frames])
        stack.callback(self.first.stop)
        self.second = Guest(image, folder / "second", 2, [Link(folder / "cable", False, "192.0.2.2")])
        stack.callback(self.second.stop)
        self.driver = None
        self.first.finish_booting()
        self.second.finish_booting()

    def using(self, driver):
        if driver != self.driver:
            self.first.use_driver(driver)
            self.second.use_driver(driver)
            self.driver = driver
        return self


@pytest.fixture(scope="session")
def guests():
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="rdmasim-lab-") as folder, ExitStack() as stack:
        yield Lab(Path(folder), stack)


@pytest.fixture
def rxe(guests):
    return guests.using("rxe")


@pytest.fixture
def siw(guests):
    return guests.using("siw")


@pytest.fixture(params=["rxe", "siw"])
def either(guests, request):
    return guests.using(request.param)

"""Each quirk has a scenario that shows its harm, and a twin that shows the right behaviour."""
import re

import pytest
import yaml

from program import LIBRARY, document

FOLDER = LIBRARY / "quirks"
WELL_FORMED_NONSENSE = {"rdmap.blank-terminate", "rdmap.little-endian-read",
                        "rdmap.terminate-length-of-payload"}
NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml") if not path.stem.endswith("-fixed"))


def holders(path):
    """The dotted path and the value of each `quirks` key."""
    scenario = yaml.safe_load(path.read_bytes())
    hosts = {f"hosts.{name}": host for name, host in scenario["hosts"].items()}
    hosts["defaults"] = scenario.get("defaults", {})
    return {f"{place}.quirks": host["quirks"] for place, host in hosts.items() if "quirks" in host}


def test_every_quirk_has_a_pair_and_nothing_else_is_there():
    quirks = [item["name"] for item in document("list", "quirks")["quirks"]]
    assert {path.name for path in FOLDER.iterdir()} == {
        f"{quirk}{ending}.{kind}" for quirk in quirks for ending in ("", "-fixed")
        for kind in ("yaml", "golden")}


@pytest.mark.parametrize("name", NAMES)
def test_a_quirk_breaks_the_rule_that_it_names(name):
    quirk, = (item for item in document("explain", name)["matches"] if item["subject"] == "quirks")
    rules = set(re.findall(r"It breaks (\S+)\.", quirk["meaning"]))
    # What a driver does to its own QP shows in no packet or CQE.
    assert rules or name.startswith("qp.") or name in WELL_FORMED_NONSENSE
    assert {entry["rule"] for entry in document("run", FOLDER / f"{name}.yaml")["violations"]} == rules


@pytest.mark.parametrize("name", NAMES)
def test_the_harm_comes_from_the_quirk(name):
    path = FOLDER / f"{name}.yaml"
    (key, (quirk,)), = holders(path).items()
    assert quirk == name or list(quirk) == [name]
    assert document("run", path, "--set", f"{key}=[]", status=1)["violations"] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_twin_has_no_quirk_and_breaks_no_rule(name):
    path = FOLDER / f"{name}-fixed.yaml"
    assert not holders(path)
    assert document("run", path)["violations"] == []


def test_a_refusal_that_outlives_a_device_reset_is_no_violation(scenario):
    result = document("run", scenario("""
        hosts:
          target: {stack: illumos, nvme_target: {}}
          host: {steps: [nvme_connect: {to: target, expect: any}]}
        faults: [firmware: {host: target, command: INIT2INIT_QP, hang: true}]
        expect: {packets: [cm.REQ, cm.REQ, {packet: cm.REJ, reason: 28}]}
        """))
    assert result["violations"] == []

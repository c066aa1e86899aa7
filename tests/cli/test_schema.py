"""The JSON Schema, as an editor would use it."""
import jsonschema
import pytest
import yaml

from program import SCENARIOS, document, rdmasim


@pytest.fixture(scope="module")
def validator():
    schema = document("schema")
    dialect = jsonschema.validators.validator_for(schema, default=None)
    dialect.check_schema(schema)
    return dialect(schema)


def test_the_schema_accepts_the_library(validator):
    assert SCENARIOS
    assert [path for path in SCENARIOS if not validator.is_valid(yaml.safe_load(path.read_bytes()))] == []


@pytest.mark.parametrize("template, right, wrong", [
    ("%s: {a: {}}", "hosts", "host"),
    ("hosts: {a: {}}\nnetwork: {%s: 1us}", "delay", "dealy"),
    ("hosts: {a: {}}\nnetwork: {delay: %s}", "1us", "1MB"),
    ("hosts: {a: {stack: %s}}", "illumos", "ilumos"),
    ("hosts: {a: {steps: [%s: 1s]}}", "sleep", "slep"),
    ("hosts: {a: {steps: [mr: {name: buf%s}]}}", ", size: 1", ""),
    ("hosts: {a: {steps: [repeat: {times: 2, steps: [qp: {%s: uc}]}]}}", "type", "typ"),
    ("hosts: {a: {}}\nfaults: [drop: %s]", "cm.RTU", "cm.RUT"),
    ("hosts: {a: {}}\nexpect: {metrics: {%s: 0}}", "drops", "drop"),
])
def test_schema_and_loader_reject_the_same_typos(validator, scenario, template, right, wrong):
    for word, status in (right, 0), (wrong, 2):
        assert validator.is_valid(yaml.safe_load(template % word)) == (status == 0)
        rdmasim("validate", scenario(template % word), status=status)

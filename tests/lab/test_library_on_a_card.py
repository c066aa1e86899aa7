"""The one command of a card's first owner, with a simulated ConnectX-5 in place of the card."""
import json
import subprocess

from lab.guest import PROJECT

RDMASIM = PROJECT / "build/release/rdmasim"
# Programs on a simulated host load rxe's provider, which refuses these posts with EINVAL.
REFUSED_BY_THE_PROVIDER = {"events/misaligned-atomic", "rc/inline"}


def test_only_what_the_provider_refuses_is_different(tmp_path):
    saved = tmp_path / "card.json"
    replay = [str(RDMASIM), "replay", "library", "--device", "rdmasim0", "--save", str(saved)]
    steps = [{"exec": {"command": replay, "expect": "any", "compute_limit": "200s"}}]
    machine = tmp_path / "machine.yaml"
    machine.write_text(json.dumps({"network": {"transport": "ib", "ports": 2},
                                   "hosts": {"h": {"profile": "connectx5", "steps": steps}}}))
    # The library overruns a CQ on purpose, so this run's own verdict is a failure.
    subprocess.run([RDMASIM, "run", machine, "--allow-exec", "--json"], capture_output=True, timeout=900)

    report = json.loads(subprocess.run([RDMASIM, "replay", saved, "--json"], capture_output=True).stdout)
    outcomes = {row["name"]: row["outcome"] for row in report["scenarios"]}
    assert {name for name in outcomes if outcomes[name] == "different"} == REFUSED_BY_THE_PROVIDER
    assert set(outcomes.values()) == {"same", "known", "different", "skipped"}
    assert outcomes["cards/mlx5-no-sqd"] == "known"
    assert list(outcomes.values()).count("same") >= 90

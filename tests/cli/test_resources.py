"""A machine that refuses memory or threads is no defect of rdmasim."""
import resource

from program import LIBRARY, ROOT, document, rdmasim

MIB = 1 << 20


def test_running_out_of_memory_is_status_3():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (128 * MIB, 128 * MIB))

    eight_thousand_hosts = [ROOT / "bench/scenarios/permutation.yaml", "--set", "k=32", "--set", "size=1MB"]
    assert "out of memory" in rdmasim("run", *eight_thousand_hosts, status=3, preexec_fn=limit_memory).stderr


def test_work_goes_on_without_the_threads_that_are_refused():
    def refuse_threads():
        # A thread's stack is as large as the limit on stacks, and so finds no room.
        resource.setrlimit(resource.RLIMIT_STACK, (1024 * MIB, 1024 * MIB))
        resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))

    suite = LIBRARY / "found"
    assert document("test", suite, "-j", "4", preexec_fn=refuse_threads) == document("test", suite, "-j", "1")

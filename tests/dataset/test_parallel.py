import threading

import pytest

from rffi.parallel import run_each


def test_results_keep_their_order_and_stay_near_the_consumer():
    started = []
    for taken, result in enumerate(run_each(lambda i: started.append(i) or i, range(100), jobs=2)):
        assert result == taken
        assert max(started) <= taken + 6


def test_a_failure_waits_for_the_other_threads():
    other_began, finished = threading.Event(), []

    def work(item):
        if item == 0:
            other_began.wait()
            raise KeyError
        other_began.set()
        finished.append(sum(range(10**6)))

    with pytest.raises(KeyError):
        list(run_each(work, range(2), jobs=2))
    assert len(finished) == 1

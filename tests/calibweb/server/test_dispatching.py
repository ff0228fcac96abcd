from threading import Event, Semaphore, get_ident
from types import SimpleNamespace

from calibweb.server.dispatching import MOST_THREADS, ThreadsOnDemand
from tests.servers import until


def test_threads_are_started_only_while_all_are_busy():
    threads, used, begun, finish = ThreadsOnDemand(), set(), Semaphore(0), Event()

    def add(waits):
        def service():
            used.add(get_ident())
            begun.release()
            waits()

        threads.add_task(SimpleNamespace(service=service))

    for _ in range(5):
        add(lambda: None)
        assert begun.acquire(timeout=60)
        until(lambda: not threads.active_count, pause=0.001)
    assert len(used) == 1

    for _ in range(MOST_THREADS + 3):
        add(finish.wait)
    assert all(begun.acquire(timeout=60) for _ in range(MOST_THREADS))
    finish.set()
    assert all(begun.acquire(timeout=60) for _ in range(3))
    threads.shutdown()
    assert len(used) == MOST_THREADS

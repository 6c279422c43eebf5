"""Worker processes on this machine.

Each has a pipe of its own. joblib's stock pools share a queue and named semaphores, which a SIGKILL
leaves behind or half written, and their workers outlive a killed parent.
"""

import gc
import multiprocessing
import multiprocessing.resource_tracker
import os
import pickle
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any

from geoml.engine.allocation import can_fork
from geoml.engine.base import MachineError, Work
from geoml.engine.parallel import ParallelEngine
from geoml.engine.signals import STOPPING, children_shielded, deferred
from geoml.engine.threads import one_thread

_KILLED = -9  # the exit code of a process that SIGKILL ended
_CLOSING_SECONDS = 3.0  # the longest wait for the relay threads


class Pool(ParallelEngine):
    name = "processes"

    def __init__(self, work: Work, shared: Any, workers: int) -> None:
        super().__init__(work, shared)
        self.workers = workers
        self._calls: SimpleQueue[tuple[Any, Callable[[Any], None]] | None] = SimpleQueue()
        self._processes: dict[Connection, Any] = {}
        self._relay_threads: list[Thread] = []
        self._forks = can_fork()
        # Nothing is ever sent down this pipe: the workers see it close when this process ends.
        lifeline, self._lifeline_end = multiprocessing.Pipe(duplex=False)
        try:
            # Raised inside a fork's hooks, a signal would be printed as a traceback and dropped.
            # A forked worker inherits the limit, and so need not search for the libraries again.
            with deferred(), one_thread():
                for _ in range(workers):
                    self._start(lifeline)
            # Pickled once, and here: a relay thread that ran out of memory would leave the calls waiting.
            pickled_work = pickle.dumps((work, shared))
            # Threads only now, after the last fork.
            for pipe in self._processes:
                thread = Thread(target=self._relay, args=(pipe, pickled_work), daemon=True)
                self._relay_threads.append(thread)
                thread.start()
        except BaseException:
            self.close()
            raise
        finally:
            lifeline.close()

    def submit(self, item: Any, receive: Callable[[Any], None]) -> None:
        self._calls.put((item, receive))

    def close(self) -> None:
        self._lifeline_end.close()
        for process in self._processes.values():
            if process.is_alive():
                with suppress(OSError):
                    os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        for _ in self._relay_threads:
            self._calls.put(None)
        # On Windows, a worker that is killed as it starts never takes its end of the pipe, or closes it.
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in filter(Thread.is_alive, self._relay_threads):
            thread.join(max(deadline - time.monotonic(), 0))
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def _start(self, lifeline: Connection) -> None:
        context: Any = multiprocessing.get_context("fork") if self._forks else _fresh_context()
        ours, theirs = multiprocessing.Pipe()
        inherited = [self._lifeline_end] if self._forks else []
        process = context.Process(target=_serve, args=(theirs, lifeline, inherited))
        with theirs, children_shielded():
            process.start()
        self._processes[ours] = process

    def _relay(self, pipe: Connection, pickled_work: bytes) -> None:
        """Takes calls to one worker and its answers back, until that worker is gone."""
        with suppress(OSError):  # a worker that is gone already shows at its first call
            pipe.send_bytes(pickled_work)
        for item, receive in iter(self._calls.get, None):
            try:
                pipe.send(item)
                answer = pipe.recv()
            except (EOFError, OSError):
                receive(self._lost_worker(pipe))
                return
            except Exception as error:  # such as no memory for the answer
                answer = error
            receive(answer)

    def _lost_worker(self, pipe: Connection) -> MachineError:
        process = self._processes[pipe]
        process.join()
        if process.exitcode == _KILLED:
            return MachineError(
                "A worker was killed (SIGKILL), most likely for lack of memory. "
                f"Give the job more memory, or use fewer than --jobs {self.workers}."
            )
        return MachineError(f"A worker ended unexpectedly, with status {process.exitcode}.")


def _fresh_context() -> Any:
    """Unlike `spawn`, loky does not run the caller's script again in each worker."""
    from joblib.externals.loky.backend import get_context, resource_tracker

    if os.name == "posix":
        # These helpers start with the first worker otherwise, and lift its shield against signals as they do.
        resource_tracker.ensure_running()
        multiprocessing.resource_tracker.ensure_running()
    return get_context("loky")


def _serve(pipe: Connection, lifeline: Connection, inherited: list[Connection]) -> None:
    gc.freeze()  # looking for garbage among the parent's objects would copy every page that holds one
    # A terminal or a scheduler signals every process of the job. The parent alone answers.
    for number in STOPPING:
        signal.signal(number, signal.SIG_IGN)
    for end in inherited:
        end.close()
    Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    with suppress(EOFError, OSError), one_thread():
        work, shared = pipe.recv()
        while True:
            item = pipe.recv()
            try:
                pipe.send(work(item, shared))
            except Exception as error:
                pipe.send(error)


def _end_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)

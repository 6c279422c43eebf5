"""Worker processes on this machine.

Each has a pipe of its own. The pools of joblib and of the standard library share a queue and named
semaphores, which a SIGKILL leaves behind or half written, and their workers outlive a killed parent.
"""

import multiprocessing
import os
import pickle
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from threading import Thread
from typing import Any, NoReturn

from geoml.engine.base import Engine, MachineError, Work
from geoml.engine.signals import STOPPING
from geoml.engine.threads import one_thread


def can_fork() -> bool:
    """A forked worker has nothing to import, but only a Linux process with one thread forks safely."""
    threads = Path("/proc/self/task")
    return threads.is_dir() and len(list(threads.iterdir())) == 1


class Pool(Engine):
    name = "processes"

    def __init__(self, work: Work, shared: Any, workers: int) -> None:
        super().__init__(work, shared)
        self.workers = workers
        self._processes: dict[Connection, Any] = {}
        self._forks = can_fork()
        # Nothing is ever sent down this pipe: the workers see it close when this process ends.
        lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        try:
            for _ in range(workers):
                self._start(lifeline)
            for pipe in self._processes:
                self._send(pipe, shared)
        except BaseException:
            self.close()
            raise
        finally:
            lifeline.close()

    def map(self, items: Sequence[Any]) -> Iterator[Any]:
        waiting = deque(items)
        busy = list(self._processes)[: len(waiting)]
        for pipe in busy:
            self._send(pipe, waiting.popleft())
        while busy:
            ready = wait(busy)
            for pipe in [each for each in busy if each in ready]:
                message = self._receive(pipe)
                # First, so that the worker does not wait while its answer is read.
                if waiting:
                    self._send(pipe, waiting.popleft())
                else:
                    busy.remove(pipe)
                answer = pickle.loads(message)
                if isinstance(answer, Exception):
                    raise answer
                yield answer

    def close(self) -> None:
        self._held_end.close()
        for process in self._processes.values():
            if process.is_alive():
                with suppress(OSError):
                    os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def _start(self, lifeline: Connection) -> None:
        if self._forks:
            context: Any = multiprocessing.get_context("fork")
        else:
            # Unlike `spawn`, loky does not run the caller's script again in each worker.
            from joblib.externals.loky.backend import get_context

            context = get_context("loky")
        ours, theirs = multiprocessing.Pipe()
        inherited = [self._held_end] if self._forks else []
        process = context.Process(target=_serve, args=(self._work, theirs, lifeline, inherited))
        with theirs:
            process.start()
        self._processes[ours] = process

    def _send(self, pipe: Connection, item: Any) -> None:
        try:
            pipe.send(item)
        except OSError:
            self._lost(pipe)

    def _receive(self, pipe: Connection) -> bytes:
        try:
            return pipe.recv_bytes()
        except (EOFError, OSError):
            self._lost(pipe)

    def _lost(self, pipe: Connection) -> NoReturn:
        process = self._processes[pipe]
        process.join()
        if process.exitcode == -9:
            raise MachineError(
                "A worker was killed (SIGKILL), most likely for lack of memory. "
                f"Give the job more memory, or use fewer than --jobs {self.workers}."
            ) from None
        raise MachineError(f"A worker ended unexpectedly, with status {process.exitcode}.") from None


def _serve(work: Work, pipe: Connection, lifeline: Connection, inherited: list[Connection]) -> None:
    # A terminal or a scheduler signals every process of the job. The parent alone answers.
    for number in STOPPING:
        signal.signal(number, signal.SIG_IGN)
    for end in inherited:
        end.close()
    Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    with suppress(EOFError, OSError), one_thread():
        shared = pipe.recv()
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

"""Workers of a Dask scheduler. Importing this needs the extra `cluster`."""

import asyncio
import json
import logging
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
from distributed.comm.core import CommClosedError

from geoml.engine.base import MachineError, Work
from geoml.engine.parallel import ParallelEngine
from geoml.engine.threads import one_thread
from geoml.engine.ticker import ticking
from geoml.engine.versions import library_versions, version_changes
from geoml.errors import UserError
from geoml.wording import counted

_ADDRESS = re.compile(r"\w+://.+|[^/\\]+:\d+")
_TIMEOUT_VARIABLE = "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"
_DEFAULT_TIMEOUT = "15s"
_COUNT_SECONDS = 0.5  # between two counts of the workers
_FILE_POLL_SECONDS = 0.1
_ANSWER_SECONDS = 2  # a frozen scheduler must not keep a run from stopping
# Warning filters, BLAS limits and imports belong to the whole process, so a worker's threads take turns.
_ONE_FIT_AT_A_TIME = Lock()
_SCHEDULER_LOST = "The Dask scheduler was lost. Start another, or resume without one."


class Cluster(ParallelEngine):
    name = "dask"

    def __init__(self, work: Work, shared: Any, scheduler: str) -> None:
        super().__init__(work, shared)
        self.workers = 0
        self._present = 0
        self._priorities = count(0, -1)  # so that items start in the order in which they came
        self._plugin = f"geoml-{uuid4().hex}"
        self._versions = library_versions()
        with ExitStack() as stack:
            self._client = _connect(scheduler)
            stack.callback(_disconnect, self._client)
            stack.callback(self._withdraw)
            self._share()
            self._count_workers()
            stack.enter_context(ticking(_COUNT_SECONDS, self._count_workers))
            self._stack = stack.pop_all()

    def describe(self) -> str:
        if not self._present:
            return "Waiting for Dask workers"
        return f"Fitting with {counted(self._present, 'Dask worker')}"

    def submit(self, item: Any, receive: Callable[[Any], None]) -> None:
        if self._client.status != "running":
            raise MachineError(_SCHEDULER_LOST)
        future = self._client.submit(
            _perform, self._plugin, item, pure=False, priority=next(self._priorities)
        )
        assert self._client.loop
        self._client.loop.add_callback(self._fetch, future, receive)

    async def _fetch(self, future: Future[Any], receive: Callable[[Any], None]) -> None:
        """On the client's event loop, which fetches many answers in one exchange."""
        try:
            answer, versions = await self._client.gather(future, asynchronous=True)
        except KilledWorker:
            answer = MachineError(
                "One fit was tried on several Dask workers, and each died, most likely for lack of memory. "
                "Give the workers more."
            )
        except (CancelledError, asyncio.CancelledError, CommClosedError):
            answer = MachineError(_SCHEDULER_LOST)
        except Exception as error:
            answer = error
        else:
            if changes := version_changes(self._versions, versions):
                self._notice(f"A Dask worker has {changes}, so its fits can differ from this machine's.")
            self.workers = max(self.workers, 1)
        receive(answer)

    def close(self) -> None:
        self._stack.close()

    def _share(self) -> None:
        try:
            self._client.register_plugin(_SharedData(self._work, self._shared), name=self._plugin)
        except Exception as error:  # Dask passes a worker's error on as a bare Exception
            raise UserError(
                f"Dask's workers cannot take the study: {error}.",
                "Start them and the scheduler in an environment with the same geoml as this command.",
            ) from None

    def _withdraw(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError, KeyError):
                withdraw = self._client.unregister_worker_plugin
                self._client.sync(withdraw, self._plugin, callback_timeout=_ANSWER_SECONDS)

    def _count_workers(self) -> None:
        """They come and go."""
        if self._client.status != "running":
            self.fail(MachineError(_SCHEDULER_LOST))
            return
        try:
            threads = self._client.nthreads(callback_timeout=_ANSWER_SECONDS)
        except (OSError, RuntimeError, CancelledError):
            return  # it is busy, or the next count finds it gone
        self._present = len(threads)
        self.workers = max(self.workers, self._present)
        if max(threads.values(), default=1) > 1:
            self._notice(
                "A Dask worker does one fit at a time, however many threads it has. "
                "To use every core, start them with --nworkers CORES --nthreads 1."
            )

    def _notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)


class _SharedData(WorkerPlugin):
    """The scheduler hands this once to each worker, also to one that joins later. Scattered data would
    need a worker to be there at the start, and would be lost with it."""

    def __init__(self, work: Work, shared: Any) -> None:
        self.work = work
        self.shared = shared

    def setup(self, worker: object) -> None:
        self.versions = library_versions()


def _perform(plugin: str, item: Any) -> tuple[Any, dict[str, str]]:
    data: Any = get_worker().plugins[plugin]
    with _ONE_FIT_AT_A_TIME, one_thread():
        return data.work(item, data.shared), data.versions


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Dask's timeout does not cover a port that accepts and then says nothing."""
        try:
            super().start(callback_timeout=options["timeout"] + 1, **options)  # type: ignore[no-untyped-call]
        except TimeoutError:
            _disconnect(self)
            raise


def _disconnect(client: Client) -> None:
    with suppress(OSError):
        client.close(timeout=_ANSWER_SECONDS)


def _connect(scheduler: str) -> Client:
    seconds = parse_timedelta(os.environ.get(_TIMEOUT_VARIABLE, _DEFAULT_TIMEOUT))
    address = scheduler if _ADDRESS.fullmatch(scheduler) else _address_in(Path(scheduler), seconds)
    # What goes wrong is said once, by us.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return _Client(address, timeout=seconds, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            f"The Dask scheduler at {address} does not answer: {str(error).rstrip('.') or 'timed out'}.",
            "Check that `dask scheduler` runs there, that this machine can reach it, and that both have "
            "the same TLS settings. Without --scheduler, the study runs on this machine.",
        ) from None


def _address_in(file: Path, seconds: float) -> str:
    """A scheduler that was started a moment ago has yet to write its file."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return str(json.loads(file.read_bytes())["address"])
        time.sleep(_FILE_POLL_SECONDS)
    raise UserError(
        f"--scheduler {file} is neither an address, such as tcp://node1:8786, "
        "nor a file that `dask scheduler --scheduler-file` wrote."
    )

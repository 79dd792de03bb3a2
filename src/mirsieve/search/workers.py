"""Running independent tasks on threads or on a cluster, with the same result either way."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  # its own BLAS must be loaded before threads are limited
from threadpoolctl import ThreadpoolController

from mirsieve.core.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Done = TypeVar("Done")

# Called with a stage's name, the tasks done and their total.
Progress = Callable[[str, int, int], None]

_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class _Pool:
    jobs: int = 1
    client: Any = None
    progress: Progress | None = None
    sent: dict[int, tuple[object, Any]] = field(default_factory=dict)  # and its copy on the cluster


_POOL: ContextVar[_Pool] = ContextVar("pool")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def workers(
    jobs: int | None = None, scheduler: str | None = None, progress: Progress | None = None
) -> Iterator[None]:
    """Say where `run_tasks` runs: on ``jobs`` cores (by default all), or on a Dask cluster.

    BLAS keeps to one thread, which avoids oversubscription and keeps its rounding the same.
    """
    if jobs == 0:
        raise InputError("`jobs=` is 0. Give the number of cores to use, or leave it out for all.")
    with ExitStack() as stack:
        stack.enter_context(_blas().limit(limits=1))
        client = stack.enter_context(_connect(scheduler)) if scheduler else None
        cores = min(joblib.effective_n_jobs(jobs or -1), joblib.cpu_count())
        stack.callback(_POOL.reset, _POOL.set(_Pool(cores, client, progress)))
        yield


def n_workers() -> int:
    """How many tasks run at once."""
    pool = _POOL.get(_Pool())
    return max(sum(pool.client.nthreads().values()), 1) if pool.client else pool.jobs


def run_tasks(
    stage: str, work: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task]
) -> list[Done]:
    """``[work(shared, task) for task in tasks]``. ``work`` must be a module's own function."""
    pool = _POOL.get(_Pool())
    results: list[Done] = []
    if pool.progress:
        pool.progress(stage, 0, len(tasks))
    # If progress raises, as when a run is cancelled, closing drops the tasks not yet begun.
    run = _on_cluster if pool.client else _on_cores
    with closing(run(pool, work, shared, tasks)) as done:
        for result in done:
            results.append(result)
            if pool.progress:
                pool.progress(stage, len(results), len(tasks))
    return results


def _on_cores(
    pool: _Pool, work: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task]
) -> Generator[Done, None, None]:
    if pool.jobs == 1:
        yield from map(partial(work, shared), tasks)
        return
    with ThreadPoolExecutor(pool.jobs) as threads:
        yield from threads.map(partial(work, shared), tasks)


def _on_cluster(
    pool: _Pool, work: Callable[[Shared, Task], Done], shared: Shared, tasks: Sequence[Task]
) -> Generator[Done, None, None]:
    import cloudpickle

    if id(shared) not in pool.sent:
        # As a task rather than scattered data, it stays with the scheduler, so it outlives workers.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            copy = pool.client.submit(cloudpickle.loads, cloudpickle.dumps(shared), pure=False)
        pool.sent[id(shared)] = shared, copy
    _, copy = pool.sent[id(shared)]
    with joblib.parallel_config(backend="dask", client=pool.client):
        parallel = joblib.Parallel(-1, batch_size=1, return_as="generator")
        yield from parallel(joblib.delayed(_remotely)(work, copy, task) for task in tasks)


def _remotely(work: Callable[[Any, Task], Done], shared: Any, task: Task) -> Done:
    from distributed import Future

    # joblib keeps the work here if the cluster is down to one thread.
    if isinstance(shared, Future):
        shared = shared.result()
    # Not restored afterwards, since the worker's other threads may be in the middle of a task.
    _blas().limit(limits=1)
    return work(shared, task)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "`scheduler=` needs Dask. Install mirsieve with its 'dask' extra."
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, such as "
            "tcp://host:8786, or leave out `scheduler=` to run on this computer."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise InputError(
            f"The Dask scheduler at {address} has no workers. Start some, or wait until their "
            "jobs leave the queue."
        ) from error
    return client

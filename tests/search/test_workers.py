import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info

import mirsieve as ms
from mirsieve.search.workers import run_tasks, workers


def blas_threads(_shared, _task):
    return max(
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    )


def test_blas_keeps_to_one_thread_and_progress_is_reported():
    seen = []
    with workers(2, progress=lambda *step: seen.append(step)):
        assert run_tasks("Counting", blas_threads, None, range(3)) == [1, 1, 1]
    assert seen == [("Counting", done, 3) for done in range(4)]


def test_a_cancelled_run_drops_the_tasks_not_yet_begun():
    begun = []

    def work(_shared, task):
        begun.append(task)
        time.sleep(0.01)

    def cancel(_stage, done, _total):
        if done:
            raise KeyboardInterrupt

    with workers(2, progress=cancel), pytest.raises(KeyboardInterrupt):
        run_tasks("Counting", work, None, range(1000))
    assert len(begun) < 1000


@pytest.fixture
def cohort(study):
    return ms.load(study.counts, study.sheet, label="diagnosis")


@pytest.fixture
def cluster():
    """A scheduler and two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=50
            )
        )
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        for process in processes:
            stack.callback(process.wait)
            stack.callback(process.kill)
        with distributed.Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield scheduler.scheduler_address, processes


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(cohort, cluster):
    address, processes = cluster

    def process_id(_shared, _task):
        return os.getpid()

    def kill_one(_stage, done, _total):
        if done == 3:
            processes[0].kill()

    with workers(scheduler=address):
        assert set(run_tasks("Asking", process_id, None, range(8))) <= {
            one.pid for one in processes
        }
    local = ms.fit(cohort, permutations=19, repeats=3, jobs=1)
    for progress in (None, kill_one):
        remote = ms.fit(cohort, permutations=19, repeats=3, scheduler=address, progress=progress)
        assert remote.panel == local.panel
        assert remote.summary() == local.summary()
        assert remote.predictions.equals(local.predictions)
        assert (remote.permutation.null == local.permutation.null).all()
    assert [process.poll() is None for process in processes] == [False, True]


def test_a_cluster_gives_the_local_comparison(cohort, cluster):
    local = ms.compare(cohort, folds=2, repeats=1, jobs=1)
    remote = ms.compare(cohort, folds=2, repeats=1, scheduler=cluster[0])
    assert remote.table().equals(local.table())
    assert remote.nested_auc == local.nested_auc


def test_an_unreachable_scheduler_is_a_clear_error(cohort):
    pytest.importorskip("distributed")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ms.InputError, match="No Dask scheduler answers at tcp:"):
            ms.fit(cohort, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")

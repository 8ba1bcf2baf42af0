"""A real scheduler and real workers, each a process on loopback with a folder of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest

from evofs import EvolutionarySelector, InputError, ValidatedSelector
from evofs.runtime.cluster import worker_pool
from evofs.selectors import validated
from tests.cli.conftest import evofs  # noqa: F401
from tests.planted import additive
from tests.slow import Centroids, assert_same, classic, count_fits, wait_until

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore::evofs.EvofsWarning")

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Machines:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *arguments):
        home = self.folder / str(len(self.processes))
        home.mkdir()
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": str(home)}
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOCAL]
        with (home / "log").open("w") as log:
            self.processes.append(subprocess.Popen(command, cwd=home, env=environment, stderr=log))

    def connect(self):
        file = self.folder / "scheduler.json"
        self.start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address)

    def fill(self):
        for _ in range(2 - sum(process.poll() is None for process in self.processes[1:])):
            self.start("worker", self.address, "--nthreads", 1, "--no-nanny")
        wait_until(lambda: len(self.client.nthreads()) == 2)


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    machines = Machines(tmp_path_factory.mktemp("cluster"))
    try:
        machines.connect()
        with machines.client:
            yield machines
    finally:
        for process in machines.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(machines):
    machines.fill()
    return machines


def on_cluster(selector, X, y):
    with joblib.parallel_config(backend="dask"):
        return selector.fit(X, y)


def compiled(**settings):
    return classic(LinearDiscriminantAnalysis(), **settings)


def paced(X, y, mask):
    """An objective that keeps a whole search on its worker for a while."""
    threading.Event().wait(0.03)
    return -abs(np.corrcoef(np.asarray(X)[:, mask].sum(axis=1), y)[0, 1])


def count_call(file):
    """Count a call that any process may make, and return its number."""
    with file.open("ab", buffering=0) as calls:
        calls.write(b".")
        return calls.tell()


def tables_sent(monkeypatch):
    """A list that grows with each table that the client sends."""
    sent, submit = [], distributed.Client.submit

    def counted(self, function, *arguments, key=None, **options):
        if str(key).startswith("evofs-table"):
            sent.append(key)
        return submit(self, function, *arguments, key=key, **options)

    monkeypatch.setattr(distributed.Client, "submit", counted)
    monkeypatch.setattr(distributed.Client, "scatter", lambda *_, **__: pytest.fail("Data was scattered."))
    return sent


@pytest.mark.parametrize(
    "make",
    [
        lambda: EvolutionarySelector(max_evaluations=200, validation=3, random_state=0),
        compiled,
        lambda: classic(n_jobs=1, max_evaluations=10),
        lambda: ValidatedSelector(SelectKBest(k=3), random_state=0),
    ],
    ids=["default", "compiled", "fits", "baseline"],
)
def test_the_result_is_the_local_one_and_the_table_travels_once(cluster, make, monkeypatch):
    X, y = additive()
    expected = make().fit(X, y)
    fits_here = count_fits(monkeypatch)
    sent = tables_sent(monkeypatch)
    assert_same(found := on_cluster(make(), X, y), expected)
    assert found.heldout_predictions_.equals(expected.heldout_predictions_)
    assert found.feature_table_.equals(expected.feature_table_)
    assert len(sent) == 1
    assert not fits_here
    wait_until(lambda: not any(cluster.client.has_what().values()))


def test_progress_and_checkpoints_come_home(cluster, tmp_path, monkeypatch):
    X, y = additive()
    reports = []
    monkeypatch.setattr(validated, "progress", contextmanager(lambda *_: (yield reports.append)))
    monkeypatch.chdir(tmp_path)  # A relative path means nothing to the workers.
    first = on_cluster(compiled(checkpoint="saved"), X, y)
    assert 0 < reports[0] < reports[-1] == 1
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "saved").glob("search-*.npz")}
    assert len(written) == 3
    assert not list(cluster.folder.rglob("saved"))
    assert_same(on_cluster(compiled(checkpoint="saved"), X, y), first)
    assert_same(compiled(checkpoint="saved").fit(X, y), first)
    assert written == {path: path.stat().st_mtime_ns for path in written}  # Nothing new was scored.


@pytest.mark.parametrize("settings", [{"objectives": (paced, "size")}, {"estimator": Centroids(0.05)}])
def test_max_time_stops_the_workers(cluster, settings):
    selector = compiled(max_evaluations=10**6, max_time=2).set_params(**settings)
    assert on_cluster(selector, *additive()).stopped_early_
    assert selector.support_.any()
    wait_until(lambda: not any(cluster.client.processing().values()))


def test_ctrl_c_keeps_what_the_workers_had(cluster, tmp_path):
    (table, labels), client = additive(), os.getpid()

    def pressing(X, y, mask):
        if len(y) == len(labels) and count_call(tmp_path / "calls") == 25:  # In the search on all rows.
            os.kill(client, signal.SIGINT)
        return paced(X, y, mask)

    selector = compiled(objectives=(pressing, "size"), max_evaluations=10**6, max_time=600)
    assert on_cluster(selector, table, labels).interrupted_
    assert selector.front_.objectives == ("pressing", "size")


def test_earlier_jobs_have_priority(cluster):
    def priority():
        return distributed.get_worker().state.tasks[distributed.worker.thread_state.key].priority[:2]

    with joblib.parallel_config(backend="dask"):
        priorities = worker_pool(-1, batch_size=1)(joblib.delayed(priority)() for _ in range(4))
    assert priorities == sorted(set(priorities))


def test_a_mistake_found_on_a_worker_keeps_its_message(cluster):
    with pytest.raises(InputError, match="needs costs"):
        on_cluster(compiled(objectives=("wrapper", "cost")), *additive())


def test_the_command_line_uses_the_cluster(cluster, evofs, monkeypatch):  # noqa: F811
    arguments = ("select", "--example", "wine", "--max-evaluations", 100, "--folds", 2, "--json")
    sent = tables_sent(monkeypatch)
    assert evofs(*arguments, "--dask", cluster.address).stdout == evofs(*arguments).stdout
    assert len(sent) == 1


class Killing(Centroids):
    """Kills the worker that it is on midway through a run."""

    def __init__(self, calls=None, client=None):
        self.calls, self.client = calls, client

    def before_fit(self):
        if os.getpid() != self.client and count_call(self.calls) == 70:
            signal.raise_signal(signal.SIGKILL)


@pytest.mark.parametrize("job", ["search", "fit"])
def test_a_killed_worker_changes_nothing(cluster, job, tmp_path):
    X, y = additive()
    killing = Killing(tmp_path / "calls", os.getpid())

    def objective(X, y, mask):
        killing.before_fit()
        return paced(X, y, mask)

    settings = {"objectives": (objective, "size")} if job == "search" else {"estimator": killing}
    selector = on_cluster(compiled(checkpoint=tmp_path / "saved").set_params(**settings), X, y)
    assert len(cluster.client.nthreads()) == 1
    assert_same(selector, compiled().set_params(**settings).fit(X, y))


def test_an_unreachable_scheduler_gets_a_sentence(evofs):  # noqa: F811
    with socket.socket() as deaf:  # It refuses connections, and keeps other programs off its port.
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        message = evofs("select", "--example", "iris", "--dask", address, code=2).stderr
    assert f"Cannot reach a Dask scheduler at {address}" in message


def test_a_missing_extra_gets_a_sentence(evofs, monkeypatch):  # noqa: F811
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[dask]" in evofs("select", "--example", "iris", "--dask", "unused", code=2).stderr

"""A real Dask scheduler and worker processes, on this machine's loopback address."""

import importlib
import shlex
import shutil
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import ratecheck
from ratecheck.execution.crew import Crew
from ratecheck.execution.jobs import Parcel, Task
from tests.study.small import write_own_study
from tests.study.test_stale import MODEL, PACK, forget, means
from tests.study.test_users_code import DESIGN, write

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **settings) as running:
        yield running


def test_a_study_reaches_workers_without_its_files_and_survives_the_loss_of_one(
    cli, cluster, tmp_path
):
    once = str(tmp_path / "once")
    Path("helper.py").write_text("SCALE = 2")
    write_own_study(
        f"import helper; n *= helper.SCALE\n    if os.path.exists({once!r}): os.remove({once!r}); os._exit(9)"
    )
    cli("run", "own.toml", "--out", "local")
    Path(once).touch()

    class Vanishes(distributed.WorkerPlugin):  # the files go as the first task arrives
        def transition(self, *args, **kwargs):
            for name in ("own.py", "helper.py"):
                (tmp_path / name).unlink(missing_ok=True)

    with cluster.get_client() as client:
        client.register_plugin(Vanishes(), name="vanishes")
        assert (
            cli("run", "own.toml", "--out", "remote", "--scheduler", cluster.scheduler_address)[0]
            == 0
        )
        client.unregister_worker_plugin("vanishes")
    assert not Path(once).exists()
    assert not Path("helper.py").exists()
    assert Path("remote/replicates.csv").read_bytes() == Path("local/replicates.csv").read_bytes()


def test_a_users_own_client_gives_the_same_numbers_even_for_global_generators(cluster):
    arguments = (lambda n, rng: np.random.random() + rng.random(), [1, 2, 3], 30)  # noqa: NPY002
    with cluster.get_client() as client:
        remote = ratecheck.check_rate(*arguments, client=client)
    assert np.array_equal(remote.evidence.mean, ratecheck.check_rate(*arguments).evidence.mean)


def test_workers_run_a_module_that_they_cannot_import_as_it_is_here(cli, cluster, monkeypatch):
    write(
        {"model.py": MODEL.replace(", DB", "").replace(", sqlite3.connect(':memory:')", "")} | PACK
    )
    monkeypatch.syspath_prepend(".")
    try:
        model = importlib.import_module("model")
        model.POWER = 0.25
        here = means(model.trial)
        Path("model.py").unlink()
        shutil.rmtree("pack")
        with cluster.get_client() as client:
            (remote,) = ratecheck.Study(model.trial, **DESIGN).run(client=client)
    finally:
        forget()
    assert remote.evidence.mean.tolist() == here


def test_an_unusable_address_is_named(cli):
    write_own_study()
    status, _, error = cli("run", "own.toml", "--scheduler", "nonsense://127.0.0.1:1")
    assert status == 2
    assert "cannot reach a Dask scheduler" in error


def test_a_fit_that_hangs_or_crashes_fails_alone_and_a_warm_worker_sees_an_edit(cli, cluster):
    fault = (
        "if n == 1000 and replicate(rng) < 2: time.sleep(600) if replicate(rng) else os._exit(9)"
    )
    write_own_study(f"import helper; n **= helper.P\n    {fault}", "time_limit = 1")
    Path("helper.py").write_text("P = 1")
    with cluster.get_client() as client:
        workers = set(client.nthreads())
        (first,) = ratecheck.Study.from_file("own.toml").run(client=client)
        Path("helper.py").write_text("P = 2")
        (second,) = ratecheck.Study.from_file("own.toml").run(client=client)
        assert set(client.nthreads()) == workers
    assert first.evidence.rows[["n", "replicate"]][first.evidence.failed].tolist() == [
        (1000, 0),
        (1000, 1),
    ]
    assert (first.slope, second.slope) == pytest.approx((-0.5, -1), abs=0.02)


def test_a_commands_files_reach_a_worker_that_lacks_them(cli):
    Path("s").mkdir()
    Path("s/fit.py").write_text("import sys; print(float(open('k.txt').read()) / int(sys.argv[1]))")
    Path("s/k.txt").write_text("3")
    command = ratecheck.Command(
        f"{shlex.quote(sys.executable)} fit.py {{n}}", ["k.txt"], folder="s"
    )
    (experiment,) = ratecheck.Study(command, [1, 2, 3]).experiments
    parcel = Parcel({"": experiment.job}, with_files=True)
    shutil.rmtree("s")
    with closing(Crew()) as crew:
        (fit,) = crew.run(parcel, [Task("", 2, 0)])
    assert fit.outcomes["distance"].mean == 1.5

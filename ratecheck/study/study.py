"""`Study`, the one engine behind every way to run a trial."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, Unpack

from pydantic import Field

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.folders import STUDY, Output
from ratecheck.core.options import ClaimOptions, spelling_out_claim
from ratecheck.core.records import Trial
from ratecheck.core.settings import Settings, Whole
from ratecheck.execution import trials
from ratecheck.execution.files import path_from
from ratecheck.execution.jobs import Job
from ratecheck.execution.memory import address_space, memory_limit
from ratecheck.execution.store import open_store
from ratecheck.execution.workers import job_count, open_workers
from ratecheck.rates import RateLike
from ratecheck.results.results import Results
from ratecheck.study.case import KEYS, Case, merged
from ratecheck.study.catalog import find_study, shipped_studies
from ratecheck.study.conditions import conditions_job
from ratecheck.study.design import MOST_POINTS
from ratecheck.study.engine import Run
from ratecheck.study.experiment import Experiment, experiments_of
from ratecheck.study.extension import Extension, Goal
from ratecheck.study.judging import judge_store, pairs
from ratecheck.study.loader import read_study
from ratecheck.study.manifest import EVERY_METRIC, Check, Manifest, Ranking
from ratecheck.study.planner import Plan, plans
from ratecheck.study.progress import Progress
from ratecheck.study.sources import Sources
from ratecheck.verdict.levels import FEWEST_SIZES

DEFAULT_BUDGET = 60  # seconds
WORKER_BYTES = 300e6  # with no data
JUDGING_BYTES = 1500  # for each fit and metric, without its draws


class _Heading(Settings):
    """The keys that belong to the whole study, not to a case."""

    title: str = ""
    description: str = ""
    seed: Whole = 0
    budget: Annotated[float, Field(ge=0, allow_inf_nan=True)] | None = None
    compare: tuple[Ranking, ...] = ()
    cases: Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=100)] = ({},)


@spelling_out_claim
class Study:
    """What to simulate and fit, at which sizes, and the rate that is claimed for it.

    The keywords are the keys of a study file, and the same study gives the same numbers through
    either. All of them are checked here, before any fit.

    Parameters
    ----------
    trial : callable, Command or "file.py:function"
        One replicate, `trial(n, rng, **parameters)`. It returns the distance to the truth, as a
        number or as posterior draws shaped (draws,) or (chains, draws), or a dictionary of such
        outcomes.
    sizes : list of int, optional
        At least three. Left out, the study chooses them, and runs until its verdicts are decided.
    rate : str, callable or Rate, optional
        The claim: a formula in n and the grid's names, such as "n^(-beta/(2*beta + 1))", a function
        of the same, or "theorem" for a built-in model. Left out, slopes are only estimated.
    replicates : int
        Data sets at each size; 20 by default.
    budget : float, optional
        Seconds that it may spend on larger sizes and more replicates; 60 if it chooses its sizes.
        With sizes and no budget, the design is fixed.
    max_replicates : int
        The most that it may go up to; 5,120 by default.
    seed : int
        With the truth, n and a replicate's number, it decides that replicate's data. 0 by default.
    grid : dict of lists, optional
        Every combination of these values is an experiment. The names are the trial's keywords or,
        for a built-in model, settings such as "model.mass" and "truth.beta".
    metrics : list of str, optional
        The outcomes that are judged; by default, all but times, diagnostics and those that are
        true or false, or a built-in model's first. The others are recorded and summarised.
    model, truths : optional
        In place of a trial: a model of `ratecheck.models`, and the truths to simulate from.
    command : str, optional
        In place of a trial: another program, as for `Command`.
    depends : list of paths, optional
        Files that the trial reads. A change to one makes stored fits stale.
    expect : str
        "violated" or "inconclusive" marks a negative control.
    time_limit : float, optional
        Seconds for one fit.
    conditions : bool or object, optional
        Check the theorem's conditions too: True for a built-in model, or your own `Family`.
    cases : list of dict, optional
        Several trials or claims in one study. Each has a "name", and keys that replace those above.
    compare : list of dict, optional
        Each has "checks", a list of names to compare in turn, and may have "expect".
    name, title, description : str, optional
        The checks' name, and the report's heading and first paragraph.
    **claim
        Any of `ClaimOptions`.

    Examples
    --------
    >>> def trial(n, rng, beta):
    ...     return n**-beta * rng.lognormal(0, 0.1, size=100)
    >>> study = Study(trial, sizes=[10, 100, 1000], grid={"beta": [0.3, 0.5]}, rate="n^(-beta)")
    >>> study.run().table()[["beta", "predicted", "verdict"]].round(2)
       beta  predicted verdict
    0   0.3       -0.3   holds
    1   0.5       -0.5   holds
    """

    def __init__(
        self,
        trial: Trial | str | None = None,
        sizes: Iterable[float] | None = None,
        *,
        rate: RateLike | None = None,
        replicates: int | None = None,
        budget: float | None = None,
        max_replicates: int | None = None,
        seed: int | None = None,
        grid: Mapping[str, Iterable[Any]] | None = None,
        metrics: Sequence[str] | str | None = None,
        model: Any = None,
        truths: Any = None,
        command: Any = None,
        depends: Sequence[str | Path] | None = None,
        expect: str | None = None,
        time_limit: float | None = None,
        conditions: Any = None,
        cases: Sequence[Mapping[str, Any]] | None = None,
        compare: Sequence[Mapping[str, Any]] | None = None,
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        **claim: Unpack[ClaimOptions],
    ) -> None:
        given = {key: value for key, value in locals().items() if key not in ("self", "claim")}
        self._build(
            {k: value for k, value in (given | claim).items() if value is not None}, None, {}
        )

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        replicates: int | None = None,
        seed: int | None = None,
        conditions: bool = False,
        budget: float | None = None,
    ) -> "Study":
        """Read a TOML file, or a shipped study by its name. The keywords replace the file's."""
        given = {
            "replicates": replicates,
            "seed": seed,
            "conditions": conditions or None,
            "budget": budget,
        }
        study, file = cls.__new__(cls), find_study(str(path))
        try:
            keys, text = read_study(file)
            study._build(
                keys, file, {key: value for key, value in given.items() if value is not None}
            )
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from None
        labels = {"name": file.stem, "reference": str(path), "source": text}
        study.manifest = study.manifest.model_copy(update=labels)
        return study

    def _build(self, keys: dict[str, Any], file: Path | None, overrides: dict[str, Any]) -> None:
        keys, known = keys | overrides, [*_Heading.model_fields, *KEYS]
        for key in keys.keys() - known:
            raise unknown("key", key, known)
        heading = _Heading(**{key: keys.pop(key) for key in _Heading.model_fields if key in keys})
        self.goal = None if heading.budget is None else Goal(heading.budget)
        self._file = file and file.absolute()
        sources = Sources(file)
        self.experiments: list[Experiment] = []
        self._conditions: dict[str, Job] = {}
        checks, conditions = list[Check](), {}
        for number, own in enumerate(heading.cases, 1):
            try:
                if whole := own.keys() & {"seed", "budget"}:
                    raise InputError(f"the {min(whole)} belongs to the whole study")
                changes = {key: value for key, value in overrides.items() if key != "budget"}
                case = Case.of(merged(keys, own | changes | {"seed": heading.seed}))
                for experiment in experiments_of(case, sources):
                    self.experiments.append(experiment)
                    checks += experiment.checks()
                    if case.conditions:
                        key, self._conditions[key] = conditions_job(experiment, sources)
                        conditions[experiment.name] = key
                    if len(self.experiments) > MOST_POINTS:
                        raise InputError(f"a study has at most {MOST_POINTS:,} experiments")
            except InputError as error:
                raise InputError(
                    f"case {own.get('name', number)!r}: {error}" if own else error
                ) from None

        for (name, metric), count in Counter((c.name, c.metric) for c in checks).items():
            if count > 1:
                where = f" in {metric}" if metric not in (EVERY_METRIC, "") else ""
                raise InputError(
                    f"{name} is checked twice{where}; drop one, or name the cases apart"
                )
        for ranking in heading.compare:
            _check_ranking(ranking, checks)
        title = heading.title or ", ".join(dict.fromkeys(e.group for e in self.experiments))
        self.manifest = Manifest(
            title=title,
            description=heading.description,
            seed=heading.seed,
            compare=heading.compare,
            source="",
            overrides={
                key: f"{value:g}" if key == "budget" else value for key, value in overrides.items()
            },
            checks=tuple(checks),
            conditions=conditions,
        )

    def run(
        self,
        folder: str | Path | None = None,
        *,
        jobs: int = 1,
        client: Any = None,
        progress: bool | None = None,
    ) -> Results:
        """Run the fits, and judge them.

        Parameters
        ----------
        folder : path, optional
            Where to store the fits. A later run computes only what is missing, and refuses fits
            that are stale. Left out, they stay in memory.
        jobs : int, default 1
            The number of processes, or -1 for every core. It does not change the result.
        client : distributed.Client, optional
            A Dask cluster to run on, in their place.
        progress : bool, optional
            Whether to show a bar and messages. By default, with a folder, or once a study that
            runs until decided has taken three seconds.

        Returns
        -------
        Results
        """
        with self._started(folder, jobs, client, progress) as run:
            fixed = [
                e
                for e in self.experiments
                if not (e.metrics and (self.goal or e.case.chooses_sizes))
            ]
            run.complete(fixed)
            if extended := [e for e in self.experiments if e not in fixed]:
                Extension(run, extended, self.goal or Goal(DEFAULT_BUDGET)).complete()
            run.workers.close()  # judging may need their memory
            return judge_store(run.store, run.manifest)

    def plan(
        self,
        power: float = 0.9,
        seconds: float = 20,
        *,
        folder: str | Path | None = None,
        jobs: int = 1,
        client: Any = None,
    ) -> list[Plan]:
        """Run a pilot of about `seconds`, and say what a decisive verdict needs for each check.

        `power` is the wanted probability of one. The pilot's replicates are not among the study's,
        so they cannot bias it. The other arguments are those of `run`.
        """
        if not 0.5 <= power < 1:
            raise InputError(f"the power must be at least 0.5 and below 1, not {power}")
        if not any(check.rate for check in self.manifest.checks):
            raise InputError("the study claims no rate, so there is no verdict to plan for")
        with self._started(folder, jobs, client, False) as run:
            return list(plans(run, self.experiments, power, seconds, job_count(jobs)))

    def replay(self, n: float, replicate: int, check: str | None = None) -> Any:
        """Call one replicate's trial in this process. `check` names it, if there are several."""
        named = {experiment.name: experiment for experiment in self.experiments}
        if check is None and len(named) > 1:
            raise InputError(f"choose a check (--check): {'; '.join(list(named)[:30])}")
        if (name := check or next(iter(named))) not in named:
            raise unknown("check", name, named)
        if not n > 0 or replicate < 0:
            raise InputError("the size must be positive, and the replicate 0 or more")
        job, sizes = named[name].job, named[name].case.sizes
        n = next((size for size in sizes if abs(size / n - 1) < 1e-12), n)
        return trials.replay(job.trial, n, replicate, job.seed, **job.parameters)

    @contextmanager
    def _started(
        self, out: str | Path | None, jobs: int, client: Any, progress: bool | None
    ) -> Iterator[Run]:
        folder, manifest = None if out is None else Path(out), self.manifest
        told = Progress(folder is not None if progress is None else progress, progress is None)
        count = job_count(jobs) if client else self._affordable(job_count(jobs), told)
        if folder:
            Output(folder, STUDY)
            if self._file and manifest.reference not in shipped_studies():
                origin = path_from(folder.resolve(), self._file.resolve())
                manifest = manifest.model_copy(update={"origin": origin})
        all_jobs = [
            *(experiment.job for experiment in self.experiments),
            *self._conditions.values(),
        ]
        isolated = any(job.code or job.time_limit or job.is_program for job in all_jobs)
        with (
            open_store(folder, write=True) as store,
            open_workers(count, client, isolated=isolated) as workers,
        ):
            run = Run(self.experiments, self._conditions, store, workers, told)
            with closing(run.guard):
                run.begin(manifest)
                yield run

    def _affordable(self, jobs: int, progress: Progress) -> int:
        """As many of the jobs as fit in memory. A study that cannot fit at all is refused."""
        memory = memory_limit()
        alone = min(memory, address_space() + WORKER_BYTES)  # for one process
        built_in = [(e.job.model, e.case.sizes[-1]) for e in self.experiments if e.job.model]
        one_fit, n = max(((model.fit_bytes(n), n) for model, n in built_in), default=(0, 0))
        judging = JUDGING_BYTES * sum(len(c.sizes) * c.replicates for c in self.manifest.checks)
        for what, needed in (
            (f"one fit at n = {n:,}", one_fit),
            ("judging this many fits", judging),
        ):
            if needed and needed + WORKER_BYTES > alone:
                raise InputError(
                    f"{what} needs about {(needed + WORKER_BYTES) / 1e9:,.1f} "
                    f"GB, and {alone / 1e9:,.1f} GB may be used here"
                )
        most = max(int(memory // (one_fit + WORKER_BYTES)), 1)
        if most < jobs:
            progress.say(f"Running {most} fits at a time, as more would not fit in memory.")
        return min(most, jobs)

    def __repr__(self) -> str:
        fits = sum(len(e.case.sizes) * e.case.replicates for e in self.experiments)
        return (
            f"<Study {self.manifest.title!r}: {len(self.experiments):,} experiments, {fits:,} fits>"
        )


def _check_ranking(ranking: Ranking, checks: Sequence[Check]) -> None:
    names = dict.fromkeys(name for check in checks for name in (check.group, check.name))
    for name in set(ranking.checks) - names.keys():
        raise InputError(f"compare: {unknown('check', name, names)}")
    for place in range(len(ranking.checks) - 1):
        two = ranking.checks[place : place + 2]
        if not any(
            (one.metric == other.metric or EVERY_METRIC in (one.metric, other.metric))
            and len(set(one.sizes) & set(other.sizes)) >= FEWEST_SIZES
            for one, other in pairs(Ranking(checks=two), checks)
        ):
            raise InputError(
                f"compare: {two[0]!r} and {two[1]!r} must share a metric and three sizes"
            )

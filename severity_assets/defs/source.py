"""Which data a run reads: the source that is set, the files in raw/, or the synthetic sample."""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from severity_assets.datasets.sample import write_sample
from severity_assets.defs.plan import Plan
from severity_assets.errors import SeverityError
from severity_assets.history.evaluations import list_evaluations
from severity_assets.settings import SERVICE_SOURCE
from severity_assets.sources.find import SourceFile, data_files_in, find_files, fingerprint
from severity_assets.sources.raw import Raw
from severity_assets.sources.read import read_files
from severity_assets.storage.files import write_text

SAMPLE_ROWS = 50_000
SAMPLE_DATASET = "seattle"
LAST_SOURCE = "store/last_source.json"
HOW_TO_GIVE_DATA = "Set SEVERITY_SOURCE to your collision files, or put them in {raw}."


@dataclass(frozen=True)
class Source:
    """Without files, it is the synthetic sample."""

    files: tuple[SourceFile, ...] = ()

    @property
    def identity(self) -> list[tuple[str, str]]:
        return [(file.name, file.sha256) for file in self.files]


def list_files(plan: Plan) -> list[Path]:
    """What is there now, without a download. Empty only if no source is set."""
    if plan.settings.source == SERVICE_SOURCE:
        return find_files(str(_download_path(plan)))
    if plan.settings.source:
        return find_files(plan.settings.source)
    return data_files_in(plan.home / "raw")


def open_source(plan: Plan, progress: Callable[[str], None]) -> Source:
    if plan.settings.source == SERVICE_SOURCE:
        _download(plan, progress)
    source = Source(fingerprint(list_files(plan)))
    if not source.files:
        _check_sample_suits(plan)
    return source


def remember_source(plan: Plan, source: Source) -> None:
    write_text(plan.home / LAST_SOURCE, json.dumps(source.identity))


def recall_source(plan: Plan) -> Source:
    """For a run that leaves out raw_collisions: today's files or, with none, those last read."""
    if plan.settings.source != SERVICE_SOURCE or _download_path(plan).exists():
        if files := list_files(plan):
            return Source(fingerprint(files))
        with suppress(OSError, ValueError, TypeError):
            last = json.loads((plan.home / LAST_SOURCE).read_bytes())
            if last:
                return Source(tuple(SourceFile(Path(name), name, sha256) for name, sha256 in last))
        _check_sample_suits(plan)
        return Source()
    raise SeverityError(
        "raw_collisions is missing: nothing is downloaded yet. Materialize it first."
    )


def read_source(plan: Plan, source: Source) -> Raw:
    if source.files:
        return read_files(source.files, plan.description)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "synthetic_sample.csv")
        write_sample(path, SAMPLE_ROWS)
        return read_files(fingerprint([path]), plan.description)


def _check_sample_suits(plan: Plan) -> None:
    advice = HOW_TO_GIVE_DATA.format(raw=plan.home / "raw")
    if any(not each.record.series.synthetic for each in list_evaluations(plan.reports)):
        raise SeverityError(
            f"No source is set, and {plan.home} holds results from real data, which the synthetic "
            f"sample must not follow. {advice}"
        )
    if plan.description.name != SAMPLE_DATASET:
        raise SeverityError(f"No source is set for the dataset {plan.description.name!r}. {advice}")
    raw = plan.home / "raw"
    if others := [path.name for path in raw.glob("[!.]*")]:
        raise SeverityError(f"{raw}: holds no finished data file, only {others}. {advice}")


def _download_path(plan: Plan) -> Path:
    return plan.home / "downloads" / f"{SERVICE_SOURCE}.parquet"


def _download(plan: Plan, progress: Callable[[str], None]) -> None:
    from severity_assets.sources.download import download_collisions

    url = plan.settings.download.url or plan.description.service_url
    if not url:
        raise SeverityError(
            f"The dataset {plan.description.name!r} has no service to download from. "
            "Set download.url, or give a file as the source."
        )
    download_collisions(url, _download_path(plan), progress)

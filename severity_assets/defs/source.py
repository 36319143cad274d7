"""Which data a run reads: the source that is set, the files in raw/, or the synthetic sample."""

import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from severity_assets.datasets import SAMPLE_DATASET
from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.history.evaluations import list_evaluations
from severity_assets.plan import Plan
from severity_assets.settings import names_a_service, own_folders
from severity_assets.sources.address import download_name, is_address
from severity_assets.sources.find import SourceFile, data_files_in, find_files, fingerprint
from severity_assets.sources.raw import Raw
from severity_assets.storage.files import write_text

SAMPLE_ROWS = 50_000
LAST_SOURCE = "store/last_source.json"


@dataclass(frozen=True)
class Source:
    """Without files, it is the synthetic sample."""

    files: tuple[SourceFile, ...] = ()

    @property
    def identity(self) -> list[tuple[str, str]]:
        return [(file.name, file.sha256) for file in self.files]


@dataclass(frozen=True)
class Download:
    url: str
    path: Path


def find_download(plan: Plan, home: Path) -> Download | None:
    """None unless the source is a layer's address or a service's name."""
    source, description = plan.settings.source or "", plan.description
    if is_address(source):
        return Download(source, home / "downloads" / download_name(source))
    if not names_a_service(source, description):
        return None
    url = plan.settings.download.url or description.service_url
    if not url:
        raise SeverityError(
            f"The dataset {description.name!r} has no service to download from. "
            "Give a file or a layer's address as the source."
        )
    return Download(url, home / "downloads" / f"{source}.parquet")


def list_files(plan: Plan, home: Path) -> list[Path]:
    """What is there now, without a download. Empty only if no source is set."""
    if download := find_download(plan, home):
        return find_files(str(download.path))
    if plan.settings.source:
        return find_files(plan.settings.source, own_folders(home))
    return data_files_in(home / "raw")


def open_source(plan: Plan, home: Path, tell: Tell) -> Source:
    if download := find_download(plan, home):
        from severity_assets.sources.download import download_collisions

        accept = plan.settings.download.accept_fewer_rows
        download_collisions(download.url, download.path, tell, accept_fewer_rows=accept)
    source = Source(fingerprint(list_files(plan, home)))
    if not source.files:
        _check_sample_suits(plan, home)
    return source


def remember_source(home: Path, source: Source) -> None:
    write_text(home / LAST_SOURCE, json.dumps(source.identity))


def recall_source(plan: Plan, home: Path) -> Source:
    """For a run that leaves out raw_collisions: today's files or, with none, those last read."""
    download = find_download(plan, home)
    if download and not download.path.exists():
        raise SeverityError(
            "raw_collisions is missing: nothing is downloaded yet. Materialize it first."
        )
    if files := list_files(plan, home):
        return Source(fingerprint(files))
    with suppress(OSError, ValueError, TypeError):
        if last := json.loads((home / LAST_SOURCE).read_bytes()):
            return Source(tuple(SourceFile(Path(name), name, sha256) for name, sha256 in last))
    _check_sample_suits(plan, home)
    return Source()


def read_source(source: Source, description: Description, tell: Tell = stay_quiet) -> Raw:
    # Imported here, because a cached run has no need of the readers.
    from severity_assets.datasets.sample import write_sample
    from severity_assets.sources.read import read_files

    if source.files:
        return read_files(source.files, description, tell=tell)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "synthetic_sample.csv")
        write_sample(path, SAMPLE_ROWS)
        return read_files(fingerprint([path]), description)


def _check_sample_suits(plan: Plan, home: Path) -> None:
    raw = home / "raw"
    advice = f"Set SEVERITY_SOURCE to your collision files, or put them in {raw}."
    if any(not each.record.lineage.synthetic for each in list_evaluations(home / "reports")):
        raise SeverityError(
            f"No source is set, and {home} holds results from real data, which the synthetic "
            f"sample must not follow. {advice}"
        )
    if plan.description.name != SAMPLE_DATASET:
        raise SeverityError(f"No source is set for the dataset {plan.description.name!r}. {advice}")
    if others := [path.name for path in raw.glob("[!.]*")]:
        raise SeverityError(f"{raw}: holds no finished data file, only {others}. {advice}")

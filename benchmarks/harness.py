"""What the benchmarks share: running commands, and reading a table as the pipeline does."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from severity_assets.collisions.clean import clean_collisions
from severity_assets.datasets.description import load_description
from severity_assets.features.encode import encode_collisions, map_classes
from severity_assets.features.impute import impute_collisions
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.read import read_files

BIN = Path(sys.executable).parent
SEATTLE = "seattle/sdot_2004_2019.csv.gz"


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_gb: float | None = None


def timed(*command, env=None):
    """Wall time and peak memory of a whole process, which must succeed."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        arguments = [BIN / command[0], *map(str, command[1:])]
        process = subprocess.Popen(arguments, env=os.environ | (env or {}), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(log.read())
    return Timing(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6))


def make_home(parent, **settings):
    """The environment of a new home with these settings."""
    env = {"SEVERITY_HOME": tempfile.mkdtemp(dir=parent), "DAGSTER_DISABLE_TELEMETRY": "1"}
    return configure(env, **settings)


def configure(env, **settings):
    Path(env["SEVERITY_HOME"], "severity.toml").write_text(tomlkit.dumps(settings))
    return env


def clean(source, dataset):
    description = load_description(dataset)
    raw = read_files(fingerprint(find_files(str(source))), description)
    return description, clean_collisions(raw, description)


def encode(source, dataset="seattle", target="severity"):
    description, cleaned = clean(source, dataset)
    return encode_collisions(impute_collisions(cleaned), map_classes(description, target))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))

"""What Dagster loads."""

import warnings

from severity_assets.defs.assemble import build_definitions
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings

# Dagster's parser of `--select '*'` passes itself this argument, and then warns our user of it.
warnings.filterwarnings("ignore", "Parameter `include_sources`")

defs = build_definitions(make_plan(load_settings()))

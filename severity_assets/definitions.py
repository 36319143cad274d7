"""What Dagster loads."""

from severity_assets.defs.assemble import build_definitions
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings

defs = build_definitions(make_plan(load_settings()))

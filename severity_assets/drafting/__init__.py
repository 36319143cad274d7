"""Drafts a dataset description from files that have none, for `severity describe`."""

"""The ranking of sites as Markdown, for the Dagster UI."""

from severity_assets.findings.site_results import SiteSummary
from severity_assets.report.markdown import bullets, escape, table
from severity_assets.report.sentences import sites as words


def sites_markdown(summary: SiteSummary | None) -> str:
    if summary is None:
        return escape(words.WITHOUT_PLACE)
    header, *rows = words.site_rows(summary)
    rows = [[*row, site.circumstances] for row, site in zip(rows, summary.top, strict=True)]
    parts = [
        escape(" ".join(words.describe_ranking(summary))),
        table([*header, "What stands out"], rows),
        escape(" ".join(words.describe_proof(summary) + words.describe_totals(summary))),
    ]
    if summary.proof:
        header, *rows = words.proof_rows(summary, summary.proof)
        parts += [table(header, rows), escape(words.LEAD_INTERVALS)]
    return "\n\n".join([*parts, bullets(words.describe_limits(summary))])

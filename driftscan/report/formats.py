"""The reports that are one document."""

from driftscan.model.scan import Format, UsageError
from driftscan.report.findings_json import findings_json
from driftscan.report.markdown import markdown
from driftscan.report.pages import incident_html
from driftscan.report.sarif import sarif
from driftscan.store.scan import Scan


def document(scan: Scan, form: Format, fingerprint: str | None = None) -> bytes:
    """Render one incident of a scan, or all of them. For HTML, the scan must hold one trace."""
    scan = scan.only(scan.incident_of(fingerprint)) if fingerprint else scan
    if form is Format.JSON:
        return findings_json(scan)
    if form is Format.SARIF:
        return sarif(scan)
    if form is Format.MARKDOWN:
        return markdown(scan).encode()
    if not scan.findings:
        raise UsageError("that trace has no finding, and so no page. driftscan show prints it.")
    return incident_html(scan).encode()

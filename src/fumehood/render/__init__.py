"""Reports, differences and sheets as text, JSON, SARIF and HTML, and a report's signature."""

"""The web console: a page that talks to the HTTP API, and shows the HTML report's own fragment."""

from fumehood.apps.web.console.routes import router

__all__ = ["router"]

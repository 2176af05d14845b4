"""How text gets into a template. Every value goes through `shown`, so forgetting a filter cannot let one act."""

from markupsafe import Markup, escape

from fumehood.render.escape import visible


def shown(value: object) -> Markup:
    """One line of visible text. A page that is printed into a CI log holds no workflow command either."""
    if isinstance(value, Markup):
        return value
    return Markup(str(escape(visible(str(value)))).replace("::", ":&#58;").replace("##[", "#&#35;["))


def lines(text: str) -> Markup:
    """For a block that keeps its line breaks and tabs."""
    rows = text.replace("\r\n", "\n").split("\n")
    return Markup("&#10;").join(Markup("&#9;").join(map(shown, row.split("\t"))) for row in rows)

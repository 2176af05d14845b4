"""The terminal view. It uses the terminal's own colours, and shows foreign text only through `render.style.line`."""

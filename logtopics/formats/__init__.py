"""Where a line's message is, and what the rest of the line says about it."""

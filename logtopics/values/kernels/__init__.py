"""The compiled code that picks values out of counted messages."""

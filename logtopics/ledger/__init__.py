"""Every shape and its counts, within the caps. The scanner writes here; the engines read."""

"""The compiled part of the scanner: everything that runs for every line."""

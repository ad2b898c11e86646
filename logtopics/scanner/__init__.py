"""From chunks of bytes to counted shapes."""

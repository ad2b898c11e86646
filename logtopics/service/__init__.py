"""The daemon: its loop, what wakes it, and what it tells systemd."""

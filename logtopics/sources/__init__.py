"""Where bytes come from: files read once, files followed, and the journal."""

"""The LDA engine: from shapes to topic mixtures."""

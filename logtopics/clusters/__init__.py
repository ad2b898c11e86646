"""The dendrogram engine: from shapes to clusters with stable ids and templates."""

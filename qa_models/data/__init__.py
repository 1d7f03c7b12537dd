"""Question files in, batches out."""

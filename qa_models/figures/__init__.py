"""From a `Reading`, dataset results or a training record to figures and files."""

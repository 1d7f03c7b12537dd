"""The readers' networks: shared layers, a file per architecture, and presets."""

"""One module per task file format."""

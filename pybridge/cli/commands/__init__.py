"""One module per family of commands; each registers itself on `app` when imported."""

"""With local outcomes: update, aggregate or redevelop models, and compare the ways."""

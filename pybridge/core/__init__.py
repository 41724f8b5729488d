"""Models, input checks, the logistic solver, results and errors."""

"""Thin scikit-learn estimators, for use in `Pipeline` and `GridSearchCV`."""

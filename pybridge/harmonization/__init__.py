"""Finding the same variables in different cohorts, and pooling them."""

from pybridge.harmonization.harmonizing import harmonize
from pybridge.harmonization.matcher import Matcher, default_matcher
from pybridge.harmonization.paper_rules import draft_rules
from pybridge.harmonization.profiles import Profile, profile, read_profile
from pybridge.harmonization.training import read_matcher, train_matcher
from pybridge.harmonization.tuning import tune_matcher

__all__ = [
    "Matcher",
    "Profile",
    "default_matcher",
    "draft_rules",
    "harmonize",
    "profile",
    "read_matcher",
    "read_profile",
    "train_matcher",
    "tune_matcher",
]

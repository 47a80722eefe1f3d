"""Following files that a tester is still writing: each row is handed out once, when it is complete."""

from workbench.data.following.follower import Follower
from workbench.data.following.wanted import Wanted

__all__ = ["Follower", "Wanted"]

"""The public home of `Monitor`, for progress and Cancel."""

from algorithms.base.monitor import Monitor

__all__ = ["Monitor"]

"""Monte Carlo studies on local cores or a cluster."""

from deltapi.experiments.runner import run

__all__ = ["run"]

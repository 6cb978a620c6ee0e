"""The distances between a posterior draw and the truth."""

from ratecheck.metrics.kinds import METRICS, Metric, metric_label, parse_metric

__all__ = ["METRICS", "Metric", "metric_label", "parse_metric"]

"""From distances at several sizes to a slope, tail masses and a verdict."""

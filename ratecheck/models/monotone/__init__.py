"""Mixtures of uniforms: priors on decreasing densities and intensities."""

"""Dirichlet process mixtures of Gaussians: density estimation and deconvolution."""

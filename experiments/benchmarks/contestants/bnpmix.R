# The Gaussian job in BNPmix; the formulation is its method, SLI or ICS.
# Its third method, MAR, disagrees with every other sampler on this model.

suppressMessages(library(BNPmix))
source("common.R")
grid <- scan("grid.txt", quiet = TRUE)

run <- function(iterations, warm_up) {
  PYdensity(x,
    mcmc = list(niter = iterations, nburn = warm_up, method = formulation, model = "L",
      hyper = FALSE, print_message = FALSE),
    prior = with(settings, list(strength = mass, discount = 0, m0 = mean, s20 = variance,
      a0 = shape, b0 = scale)),
    output = list(grid = grid, out_type = "FULL"))$density
}
sample_chains(run, identity, "densities.bin")

# Both jobs in NIMBLE. Building and compiling the model are not timed.

suppressMessages(library(nimble))
nimbleOptions(verbose = FALSE, MCMCprogressBar = FALSE)
source("common.R")
K <- settings$atoms
is_monotone <- startsWith(formulation, "monotone")
is_restaurant <- endsWith(formulation, "restaurant")

# A mixture of uniforms, with the allocations summed out, on ascending data: O(K log n).
dsteps <- nimbleFunction(run = function(x = double(1), w = double(1), z = double(1),
                                        upper = double(), log = integer(0, default = 0)) {
  returnType(double())
  order <- integer(length(z), init = FALSE)
  for (k in 1:length(z)) {  # insertion sort, descending
    j <- k
    while (j > 1 & z[order[max(j - 1, 1)]] < z[k]) {
      order[j] <- order[j - 1]
      j <- j - 1
    }
    order[j] <- k
  }
  total <- 0
  height <- 0
  left <- length(x)  # observations at or below the last atom seen
  for (k in 1:length(z)) {
    theta <- 1 / (1 / z[order[k]] + 1 / upper)
    low <- 0L
    high <- left
    while (low < high) {
      middle <- nimRound((low + high + 0.5) / 2)
      if (x[middle] <= theta) low <- middle else high <- middle - 1
    }
    if (low < left) total <- total + (left - low) * log(height)
    left <- low
    height <- height + w[order[k]] / theta
  }
  return(total + left * log(height))
})

# Walks on the sticks almost never change their order, which biases the weights. This move swaps
# neighbouring atoms with their weights, and leaves the likelihood as it is.
swap_sticks <- nimbleFunction(contains = sampler_BASE,
  setup = function(model, mvSaved, target, control) {
    nodes <- model$getDependencies(target)
    last <- length(model$v) - 1
  },
  run = function() {
    for (k in 1:last) {
      first <- model$v[k + 1] * (1 - model$v[k])
      if (runif(1) < (1 - model$v[k]) / (1 - first)) {
        model$v[k + 1] <<- model$v[k] / (1 - first)
        model$v[k] <<- first
        position <- model$z[k]
        model$z[k] <<- model$z[k + 1]
        model$z[k + 1] <<- position
      }
    }
    model$calculate(nodes)
    nimCopy(from = model, to = mvSaved, row = 1, nodes = nodes, logProb = TRUE)
  },
  methods = list(reset = function() {}))

models <- list(
  "monotone-marginal" = nimbleCode({
    for (k in 1:(K - 1)) v[k] ~ dbeta(1, mass)
    w[1:K] <- stick_breaking(v[1:(K - 1)])
    for (k in 1:K) z[k] ~ dgamma(shape, rate)
    x[1:n] ~ dsteps(w[1:K], z[1:K], upper)
  }),
  "monotone-restaurant" = nimbleCode({
    label[1:n] ~ dCRP(mass, size = n)
    for (k in 1:K) z[k] ~ dgamma(shape, rate)
    for (i in 1:n) x[i] ~ dunif(0, 1 / (1 / z[label[i]] + 1 / upper))
  }),
  "gaussian-restaurant" = nimbleCode({
    label[1:n] ~ dCRP(mass, size = n)
    for (k in 1:K) z[k] ~ dnorm(mean, var = variance)
    sigma2 ~ dinvgamma(shape, scale = scale)
    for (i in 1:n) x[i] ~ dnorm(z[label[i]], var = sigma2)
  })
)
models[["monotone-swaps"]] <- models[["monotone-marginal"]]

from_base <- function(count) with(settings,
  if (is_monotone) rgamma(count, shape, rate) else rnorm(count, mean, sqrt(variance)))

# A few clusters, cut at quantiles of the data, in a random order.
start <- function() {
  clusters <- sample(3:8, 1)
  label <- sample(clusters)[ceiling(seq_len(n) * clusters / n)]
  z <- from_base(K)
  z[1:clusters] <- if (is_monotone) {
    1.01 / (1 / tapply(x, label, max) - 1 / settings$upper)
  } else {
    tapply(x, label, mean)
  }
  v <- c(1 / (clusters:1 + 0.01), rbeta(K - 1 - clusters, 1, settings$mass))
  list(label = label, z = z, v = v, sigma2 = var(x) / clusters)
}

model <- suppressWarnings(nimbleModel(models[[formulation]], data = list(x = x), inits = start(),
  constants = c(settings, n = n, K = K)))
monitors <- c("z", if (is_restaurant) "label" else "w", if (!is_monotone) "sigma2")
samplers <- configureMCMC(model, monitors = monitors, print = FALSE)
if (!is_restaurant) {  # walks on the log scale; slice samplers are slower
  samplers$removeSamplers(c("z", "v"))
  for (node in model$expandNodeNames(c("z", "v"))) {
    samplers$addSampler(node, "RW", control = list(log = TRUE))
  }
}
if (formulation == "monotone-swaps") samplers$addSampler(c("z", "v"), swap_sticks)
invisible(compileNimble(model))
chain <- compileNimble(buildMCMC(samplers), project = model)

run <- function(iterations, warm_up) {
  values <- start()
  model$CobjectInterface$setInits(values[names(values) %in% model$getVarNames()])
  chain$run(iterations, nburnin = warm_up)
}

# The posterior's weights and positions, then sigma if there is one.
rows <- function(result) {
  draws <- as.matrix(chain$mvSamples)
  of <- function(name) draws[, startsWith(colnames(draws), name), drop = FALSE]
  z <- of("z[")
  if (is_restaurant) {  # given the clusters, the rest of the process is a draw from the prior
    counts <- t(apply(of("label["), 1, tabulate, K))
    sticks <- matrix(rbeta(nrow(z) * K, 1, settings$mass), ncol = K)[, -K]
    rest <- t(apply(sticks, 1, stick_breaking)) * rgamma(nrow(z), settings$mass)
    w <- cbind(matrix(rgamma(length(counts), counts), ncol = K), rest)
    w <- w / rowSums(w)
    z <- cbind(z, matrix(from_base(length(z)), ncol = K))
  } else {
    w <- of("w[")
  }
  if (is_monotone) cbind(w, 1 / (1 / z + 1 / settings$upper)) else cbind(w, z, sqrt(of("sigma2")))
}
sample_chains(run, rows, "atoms.bin")

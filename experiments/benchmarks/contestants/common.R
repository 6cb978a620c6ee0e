# What the R contestants share. They are started by ../peers.py, which describes the protocol.

given <- commandArgs(trailingOnly = TRUE)
formulation <- given[1]
x <- scan("data.txt", quiet = TRUE)
n <- length(x)
settings <- as.list(read.csv("settings.csv"))

cpu_seconds <- function(work) sum(system.time(work, gcFirst = FALSE)[1:2])

# `run(iterations, warm_up)` samples one chain, and `rows(result)` gives a row for each kept draw.
# An untimed pilot finds how many iterations fill the time allowed.
sample_chains <- function(run, rows, file) {
  share <- settings$seconds / settings$chains
  set.seed(0)
  pilot <- 10
  while ((took <- cpu_seconds(run(pilot, pilot %/% 5))) < share / 16) pilot <- 2 * pilot
  iterations <- max(10, floor(pilot * share / took))

  output <- file(file, "wb")
  seconds <- 0
  for (chain in seq_len(settings$chains)) {
    set.seed(chain)
    seconds <- seconds + cpu_seconds(result <- run(iterations, iterations %/% 5))
    kept <- rows(result)
    writeBin(as.vector(t(kept)), output)
  }
  close(output)
  cat("\n", seconds, ncol(kept), "\n")
}

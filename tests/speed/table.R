# What R users wait for. Prints each operation's best time in seconds: Rscript table.R, with RUNS runs of each.
runs <- as.integer(Sys.getenv("RUNS", "1"))
set.seed(1)
A <- matrix(runif(4096^2), 4096)
B <- matrix(runif(4096^2), 4096)
P <- A + t(A) + diag(8192, 4096)
S <- P[1:2048, 1:2048]
G <- A[1:2048, 1:2048]
for (operation in expression(A %*% B, crossprod(A), solve(A, B), chol(P), eigen(S, symmetric = TRUE), svd(G))) {
  best <- min(replicate(runs, system.time(eval(operation))[["elapsed"]]))
  cat(sprintf("%-28s %.3f\n", deparse(operation), best))
}

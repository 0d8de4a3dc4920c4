# What R users wait for. Prints each operation's best time in seconds: Rscript table.R
# N is the size and PRECISION d or z. There are RUNS passes.
runs <- as.integer(Sys.getenv("RUNS", "1"))
n <- as.integer(Sys.getenv("N", "4096"))
set.seed(1)
A <- matrix(runif(n^2), n)
B <- matrix(runif(n^2), n)
P <- A + t(A) + diag(2 * n, n)
S <- P[1:(n / 2), 1:(n / 2)]
if (Sys.getenv("PRECISION") == "z") {
  A <- A + 1i * B
  B <- B + 1i
  S <- S + 0i # P stays real: R has no complex chol
}
G <- A[1:(n / 2), 1:(n / 2)]
H <- A[1:(n / 4), 1:(n / 4)]
operations <- expression(A %*% B, crossprod(A), solve(A, B), chol(P), eigen(S, symmetric = TRUE), eigen(H), svd(G))
times <- replicate(runs, sapply(operations, function(operation) system.time(eval(operation))[["elapsed"]]))
cat(sprintf("%-28s %.3f\n", as.character(operations), apply(times, 1, min)), sep = "")

# What an R user types. Each result is checked against products with a vector.
n <- 150
set.seed(1)
a <- matrix(rnorm(n * n), n)
b <- matrix(rnorm(n * n), n)
x <- rnorm(n)
times <- function(m, v) colSums(t(m) * v)
near <- function(got, wanted) stopifnot(sum(Mod(got - wanted)^2) <= 1e-20 * sum(Mod(wanted)^2))

near(times(a %*% b, x), times(a, times(b, x)))
z <- a + 1i * b
near(times(z %*% z, x), times(z, times(z, x)))
s <- crossprod(a) + n * diag(n)
near(times(s, x), times(t(a), times(a, x)) + n * x)
near(times(a, times(solve(a, b), x)), times(b, x))
r <- chol(s)
near(times(t(r), times(r, x)), times(s, x))
near(times(r, times(backsolve(r, b), x)), times(b, x))
near(times(s, times(chol2inv(r), x)), x)
e <- eigen(a)
near(times(a, times(e$vectors, x)), times(e$vectors, e$values * x))
a[, 70] <- 0
stopifnot(grepl("U[70,70] = 0", tryCatch(solve(a), error = conditionMessage), fixed = TRUE))
cat("all results are right\n")

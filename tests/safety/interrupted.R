squares <- function(n) all(matrix(1, n, n) %*% matrix(2, n, n) == 2 * n)

stopifnot(squares(60))
stopifnot(unlist(parallel::mclapply(rep(50, 4), squares, mc.cores = 2)))
tryCatch({
  tools::pskill(Sys.getpid(), tools::SIGINT)
  Sys.sleep(30)
}, interrupt = function(condition) cat("interrupted\n"))
stopifnot(squares(60))
cat("right\n")

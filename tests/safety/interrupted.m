a = ones(60) * (2 * ones(60));
kill(getpid(), SIG().INT); pause(30); disp("ignored")
printf("result %d\n", (a * ones(60))(1) / 2)

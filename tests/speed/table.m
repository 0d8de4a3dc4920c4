% What Octave users wait for. Prints each operation's best time in seconds: octave table.m, with RUNS runs of each.
runs = max(1, str2double(getenv("RUNS")));
rand("seed", 1);
A = rand(4096);
B = rand(4096);
P = A + A' + 8192 * eye(4096);
S = P(1:2048, 1:2048);
G = A(1:1024, 1:1024);
operations = {"X = A * B", "X = A' * A", "X = A \\ B", "X = inv(A)", "X = chol(P)", "[X, Y] = qr(A)", ...
              "[X, Y] = eig(S)", "[X, Y, Z] = svd(G)"};
for operation = operations
  best = Inf;
  for run = 1:runs
    clear X Y Z;
    tic;
    eval([operation{1} ";"]);
    best = min(best, toc);
  end
  printf("%-20s %.3f\n", operation{1}, best);
end

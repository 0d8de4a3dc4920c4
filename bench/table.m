% What Octave users wait for. Prints each operation's best time in seconds: octave table.m
% N is the size and PRECISION one of s, d, c and z. RUNS - 1 more passes repeat the operations that take under 2 s.
runs = max(1, str2double(getenv("RUNS")));
n = merge(isempty(getenv("N")), 4096, str2double(getenv("N")));
precision = [getenv("PRECISION") "d"](1);
rand("seed", 1);
A = rand(n, merge(any(precision == "sc"), "single", "double"));
B = rand(n, class(A));
if any(precision == "cz")
  [A, B] = deal(complex(A, B), complex(B, A));
end
P = A + A' + 2 * n * eye(n);
S = P(1:fix(n / 2), 1:fix(n / 2));
G = A(1:fix(n / 4), 1:fix(n / 4));
operations = {"X = A * B", "X = A' * A", "X = A \\ B", "X = inv(A)", "X = chol(P)", "[X, Y] = qr(A)", ...
              "[X, Y] = eig(S)", "[X, Y] = eig(G)", "[X, Y, Z] = svd(G)"};
best = NaN(size(operations));
for run = 1:runs
  for i = find(!(best > 2))
    clear X Y Z;
    tic;
    eval([operations{i} ";"]);
    best(i) = min(best(i), toc);
  end
end
printf("%-20s %.3f\n", [operations; num2cell(best)]{:});

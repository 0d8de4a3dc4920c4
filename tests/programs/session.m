% What an Octave user types. Each result is checked against products with a vector.
n = 150;
randn("state", 1);
A = randn(n);
B = randn(n);
Z = complex(A, B);
x = randn(n, 1);
times = @(M, v) sum(M .* v.', 2);
near = @(got, wanted) assert(norm(got - wanted) <= 1e-10 * norm(wanted));

near(times(A * B, x), times(A, times(B, x)));
near(times(Z * Z, x), times(Z, times(Z, x)));
S = A' * A + n * eye(n);
near(times(S, x), times(A', times(A, x)) + n * x);
near(times(A, times(A \ B, x)), times(B, x));
near(times(S, times(S \ B, x)), times(B, x));
near(times(A, times(inv(A), x)), x);
near(times(S, times(inv(S), x)), x);
R = chol(S);
near(times(R', times(R, x)), times(S, x));
near(times(R, times(R \ B, x)), times(B, x));
[Q, R] = qr(A);
near(times(Q, times(R, x)), times(A, x));
assert(norm(times(single(A) * single(B), x) - times(A * B, x)) <= 1e-5 * norm(times(A * B, x)));
[~, failed] = chol(-S);
assert(failed, 1);
[V, D] = eig(A);
near(times(A, times(V, x)), times(V, diag(D) .* x));
[U, T] = schur(A, "a");
near(times(A, times(U, x)), times(U, times(T, x)));
assert(issorted(diag(T) >= 0));
X = sylvester(A, S, B);
near(times(A, times(X, x)) + times(X, times(S, x)), times(B, x));

% Small eigenvalues keep their digits.
T = @(n) 2 * eye(n) - diag(ones(n - 1, 1), 1) - diag(ones(n - 1, 1), -1);
K = T(300);
K(end, end) += 1e15;
assert(min(eig(K)), 1.09661e-4, -1e-5);
assert(min(eig(T(200), diag([1e-12, ones(1, 199)]))), 2.44287e-4, -1e-5);
assert(all(eig(cov(randn(1200, 300) .* [ones(1, 299), 1e8])) > 0));
disp("all results are right");

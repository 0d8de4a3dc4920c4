% What an Octave user gets from Inf and NaN.
warning("off", "all");
B = randn(900, 50);
B(17, 3) = NaN;
assert(find(any(isnan(randn(900, 300) \ B))), 3);
assert(inv(Inf(2, 2)), NaN(2, 2));
disp("all results are right");

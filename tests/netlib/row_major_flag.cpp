// Netlib's CBLAS testers expect this variable of the reference library, which OpenBLAS does not have.
[[gnu::visibility("default")]] int RowMajorStrg = 0;

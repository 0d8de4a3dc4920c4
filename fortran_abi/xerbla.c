// For programs that call XERBLA without defining it. The shared library leaves the name to the application.
#include <stddef.h>
#include <stdio.h>

int xerbla_(const char* routine, const int* position, size_t length) {
  const int shown = (unsigned)length < 32 ? (int)length : 32;
  fprintf(stderr, " ** On entry to %.*s parameter number %2d had an illegal value\n", shown, routine, *position);
  return 0;
}

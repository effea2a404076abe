/* Prints the C library's constants and the layouts of its types, which are the same whoever provides it. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NUMBER(x) printf(#x " %.17g %zu\n", (double)(x), sizeof(x))

static void constants(void) {
  NUMBER(CHAR_BIT), NUMBER(SHRT_MIN), NUMBER(INT_MIN), NUMBER(UINT_MAX), NUMBER(LONG_MIN), NUMBER(ULLONG_MAX), NUMBER(SIZE_MAX);
  NUMBER(INT64_MIN), NUMBER(UINT32_MAX), NUMBER(UINT64_C(1)), NUMBER(FLT_MAX), NUMBER(FLT_MIN), NUMBER(FLT_EPSILON), NUMBER(DBL_MAX);
  NUMBER(DBL_MIN), NUMBER(DBL_EPSILON), NUMBER(DBL_MIN_EXP), NUMBER(M_E), NUMBER(M_LOG2E), NUMBER(M_LOG10E), NUMBER(M_LN2), NUMBER(M_LN10);
  NUMBER(M_PI), NUMBER(M_PI_2), NUMBER(M_PI_4), NUMBER(M_1_PI), NUMBER(M_2_PI), NUMBER(M_2_SQRTPI), NUMBER(M_SQRT2), NUMBER(M_SQRT1_2);
  NUMBER(INFINITY), NUMBER(HUGE_VAL), NUMBER(RAND_MAX), NUMBER(EOF), NUMBER(CLOCKS_PER_SEC), NUMBER(ERANGE), NUMBER(O_TRUNC), NUMBER(SIGTERM);
  NUMBER(MAP_ANONYMOUS), NUMBER(_SC_NPROCESSORS_ONLN), NUMBER(CLOCK_MONOTONIC);
  NUMBER(offsetof(struct stat, st_size)), NUMBER(offsetof(struct stat, st_mtime));
  NUMBER(sizeof(struct tm)), NUMBER(sizeof(struct timeval)), NUMBER(sizeof(struct rusage)), NUMBER(offsetof(struct dirent, d_name));
}

int main(void) {
  constants();
  int *numbers = NULL;
  for (int n = 1; n <= 40; n++) (numbers = realloc(numbers, n * sizeof *numbers))[n - 1] = n * n;
  double *aligned;
  assert(posix_memalign((void **)&aligned, 64, 80) == 0);
  atomic_int count = 0;
  atomic_fetch_add(&count, 3);
  printf("%d %d %" PRId64 " %d %d\n", numbers[1], numbers[39], (int64_t)1 << 40, atomic_load(&count), __sync_add_and_fetch(numbers, 2));
  fprintf(stdout, "%zu %d %d %d\n", strlen("four"), strcmp("a", "b") < 0, atoi(" -12x"), memcmp(numbers, numbers + 1, 4) < 0);
  free(numbers), free(aligned);
  return 0;
}

/* Stands in for PolyBench's runtime. It prints the CPU time of the kernel, and a hash of every bit
   of every array. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct { unsigned char *bytes; size_t size; } arrays[64];
static int count;
static double seconds;

void *polybench_alloc_data(unsigned long long n, int element) {
  size_t size = n * element;
  void *bytes = aligned_alloc(4096, (size / 4096 + 1) * 4096);
  arrays[count].bytes = memset(bytes, 0, size);
  arrays[count++].size = size;
  return bytes;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

void polybench_timer_start(void) { seconds = -now(); }

void polybench_timer_stop(void) { seconds += now(); }

/* Called before each call of a kernel, it says whether to go on. It finds how many calls take a fifth of a
   millisecond, and at the end prints the time of one call in the fastest of some such batches. */
int keep_timing(void) {
  static long left, batch, rounds;
  static double start, least;
  if (left-- > 0) return 1;
  double each = batch ? (now() - start) / batch : 0;
  if (rounds == 0 && each * batch < 2e-4) {
    batch = 2 * batch + !batch;
  } else {
    least = rounds == 0 || each < least ? each : least;
    if (++rounds == (each < 1e-2 ? 7 : 2)) {
      printf("%g\n", least);
      return left = batch = rounds = 0;
    }
  }
  left = batch - 1;
  start = now();
  return 1;
}

void polybench_timer_print(void) {
  unsigned long long hash = 0;
  for (int i = 0; i < count; i++)
    for (size_t at = 0; arrays[i].bytes && at < arrays[i].size; at++)
      hash = hash * 1000003 + arrays[i].bytes[at];
  printf("%g %llx\n", seconds, hash);
}

/* Programs are linked with --wrap=free, since some free an array before the kernel runs. */
void __real_free(void *bytes);

void __wrap_free(void *bytes) {
  for (int i = 0; i < count; i++)
    if (arrays[i].bytes == bytes) arrays[i].bytes = NULL;
  __real_free(bytes);
}

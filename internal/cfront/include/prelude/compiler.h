/* What every language has. */
typedef unsigned long size_t, uintptr_t, ulong;
typedef long ptrdiff_t, intptr_t;
typedef unsigned uint;
typedef unsigned short ushort;

#ifdef __cplusplus
#define NULL nullptr
#else
#define NULL ((void *)0)
#endif

#define __builtin_expect(value, expected) (value)
#define __builtin_assume(condition) ((void)0)
#define __builtin_assume_aligned(pointer, ...) (pointer)
#define __builtin_constant_p(value) 0
#define __sync_add_and_fetch(pointer, value) ({ __typeof__(+*(pointer)) __step = (value); __sync_fetch_and_add(pointer, __step) + __step; })
#define __sync_sub_and_fetch(pointer, value) __sync_add_and_fetch(pointer, -(value))
#define __atomic_add_fetch(pointer, value, order) __sync_add_and_fetch(pointer, value)
#define __sync_bool_compare_and_swap(pointer, expected, value) \
  ({ __typeof__(+*(pointer)) __old = (expected); __sync_val_compare_and_swap(pointer, __old, value) == __old; })
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5

/* C and C++. The functions that the analyses know are builtins, and need no declaration. */
#include <loopbook/compiler.h>
#include <loopbook/libc.h>
#include <loopbook/posix.h>
#ifdef __cplusplus
#include <loopbook/std_traits.h>
#include <loopbook/std_utility.h>
#include <loopbook/std_math.h>
#include <loopbook/std_algorithm.h>
#include <loopbook/std_containers.h>
#include <loopbook/std_stream.h>
#include <loopbook/std_harness.h>
#endif

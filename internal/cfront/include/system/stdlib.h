#include <sys/select.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
/* C++'s overloads */
#if defined(__cplusplus) && !defined(__CUDACC__) && !defined(__HIPCC__)
using __math::abs;
#endif

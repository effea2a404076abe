#include <sys/select.h>
#include <time.h>

/* The C library and OpenMP's, with the types of 64-bit Linux. */
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t, sig_atomic_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intmax_t, time_t, clock_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef unsigned uint32_t, uint_least32_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintmax_t;
typedef float float_t;
typedef double double_t;
#ifndef __cplusplus
typedef int wchar_t;
#endif
typedef __builtin_va_list va_list;
typedef __opaque(FILE) FILE;
typedef long jmp_buf[25];
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
struct timespec { time_t tv_sec; long tv_nsec; };
struct tm { int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst; long tm_gmtoff; const char *tm_zone; };

extern FILE *stdin, *stdout, *stderr;
extern int errno;

void __va_start(void *);
void *__va_next(void *, size_t);

/* stdio.h */
FILE *fopen(const char *, const char *), *freopen(const char *, const char *, FILE *), *tmpfile(void);
int fclose(FILE *), feof(FILE *), ferror(FILE *), fgetc(FILE *), getc(FILE *), getchar(void), ungetc(int, FILE *);
int fputc(int, FILE *), putc(int, FILE *), fputs(const char *, FILE *), fseek(FILE *, long, int);
int scanf(const char *, ...), fscanf(FILE *, const char *, ...), sscanf(const char *, const char *, ...);
int sprintf(char *, const char *, ...), snprintf(char *, size_t, const char *, ...);
int vprintf(const char *, va_list), vfprintf(FILE *, const char *, va_list);
int vsprintf(char *, const char *, va_list), vsnprintf(char *, size_t, const char *, va_list);
int remove(const char *), rename(const char *, const char *), setvbuf(FILE *, char *, int, size_t);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
char *fgets(char *, int, FILE *);
long ftell(FILE *);
void rewind(FILE *), clearerr(FILE *), perror(const char *), setbuf(FILE *, char *);

/* stdlib.h */
double atof(const char *), strtod(const char *, char **);
float strtof(const char *, char **);
long atol(const char *), strtol(const char *, char **, int);
long long atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
char *getenv(const char *);
int system(const char *), atexit(void (*)(void));
void _Exit(int);
div_t div(int, int);
ldiv_t ldiv(long, long);

/* string.h and ctype.h */
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strcat(char *, const char *);
char *strncat(char *, const char *, size_t), *strchr(const char *, int), *strrchr(const char *, int);
char *strstr(const char *, const char *), *strpbrk(const char *, const char *), *strtok(char *, const char *), *strerror(int);
int strncmp(const char *, const char *, size_t), strcoll(const char *, const char *);
size_t strspn(const char *, const char *), strcspn(const char *, const char *);
void *memchr(const void *, int, size_t);
int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int), isprint(int);
int ispunct(int), isspace(int), isupper(int), isxdigit(int), tolower(int), toupper(int);

/* time.h, signal.h, setjmp.h, fenv.h and the rest of math.h */
time_t time(time_t *), mktime(struct tm *);
double difftime(time_t, time_t);
struct tm *localtime(const time_t *), *gmtime(const time_t *);
char *ctime(const time_t *), *asctime(const struct tm *), *setlocale(int, const char *);
size_t strftime(char *, size_t, const char *, const struct tm *);
int timespec_get(struct timespec *, int), raise(int), setjmp(jmp_buf);
void (*signal(int, void (*)(int)))(int), longjmp(jmp_buf, int);
int fegetround(void), fesetround(int), feclearexcept(int), fetestexcept(int), feenableexcept(int);
double jn(int, double), yn(int, double);
static inline double nan(const char *tag) { return __builtin_nanf(""); }
static inline float nanf(const char *tag) { return __builtin_nanf(""); }

/* omp.h */
typedef struct { int __state; } omp_lock_t;
double omp_get_wtime(void), omp_get_wtick(void);
int omp_get_num_procs(void), omp_in_parallel(void), omp_get_dynamic(void), omp_get_nested(void), omp_get_level(void);
int omp_get_thread_limit(void), omp_get_num_devices(void), omp_get_num_teams(void), omp_get_team_num(void), omp_test_lock(omp_lock_t *);
void omp_set_num_threads(int), omp_set_dynamic(int), omp_set_nested(int), omp_set_max_active_levels(int);
void omp_init_lock(omp_lock_t *), omp_destroy_lock(omp_lock_t *), omp_set_lock(omp_lock_t *), omp_unset_lock(omp_lock_t *);

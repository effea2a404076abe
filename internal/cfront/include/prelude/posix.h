/* POSIX, with the types of 64-bit Linux. */
typedef long ssize_t, off_t, suseconds_t;
typedef int pid_t, clockid_t;
typedef unsigned mode_t, uid_t, gid_t, useconds_t, socklen_t, u_int, u_int32_t;
typedef unsigned long pthread_t, rlim_t, u_long, u_int64_t;
typedef unsigned char u_char, u_int8_t;
typedef struct { long __state[7]; } pthread_attr_t;
typedef struct { long __state[5]; } pthread_mutex_t;
typedef struct { long __state[6]; } pthread_cond_t;
typedef struct { long __state[4]; } pthread_barrier_t;
typedef struct { long __state[4]; } sem_t;
typedef struct { unsigned long __bits[16]; } cpu_set_t;
typedef struct { long __bits[16]; } fd_set;
typedef struct { size_t gl_pathc; char **gl_pathv; size_t gl_offs; long __state[6]; } glob_t;
typedef __opaque(DIR) DIR;
struct timeval { time_t tv_sec; suseconds_t tv_usec; };
struct timezone { int tz_minuteswest, tz_dsttime; };
struct rusage { struct timeval ru_utime, ru_stime; long ru_maxrss, __unused[3], ru_minflt, ru_majflt, __more[8]; };
struct rlimit { rlim_t rlim_cur, rlim_max; };
struct sched_param { int sched_priority; };
struct option { const char *name; int has_arg; int *flag; int val; };
struct dirent { unsigned long d_ino; off_t d_off; unsigned short d_reclen; unsigned char d_type; char d_name[256]; };
struct stat {
  unsigned long st_dev, st_ino, st_nlink;
  unsigned st_mode, st_uid, st_gid;
  unsigned long st_rdev;
  long st_size, st_blksize, st_blocks, st_atime, __atime, st_mtime, __mtime, st_ctime, __unused[4];
};
struct sockaddr { unsigned short sa_family; char sa_data[14]; };
struct in_addr { unsigned s_addr; };
struct sockaddr_in { unsigned short sin_family, sin_port; struct in_addr sin_addr; unsigned char sin_zero[8]; };

extern char *optarg;
extern int optind, opterr, optopt;

/* Memory and strings */
void *memalign(size_t, size_t), *valloc(size_t), *alloca(size_t), *mmap(void *, size_t, int, int, int, off_t);
int munmap(void *, size_t), madvise(void *, size_t, int), mlock(const void *, size_t);
char *strdup(const char *), *strndup(const char *, size_t), *strtok_r(char *, const char *, char **), *strsep(char **, const char *);
int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t);
size_t strnlen(const char *, size_t);
static inline void bzero(void *to, size_t size) { __builtin_memset(to, 0, size); }
static inline int posix_memalign(void **to, size_t alignment, size_t size) { return (*to = __builtin_aligned_alloc(alignment, size)), 0; }
double drand48(void), erand48(unsigned short *);
long random(void), lrand48(void);
int rand_r(unsigned *);
void srand48(long), srandom(unsigned);

/* Files and processes */
int open(const char *, int, ...), close(int), access(const char *, int), unlink(const char *), mkdir(const char *, mode_t);
int stat(const char *, struct stat *), fstat(int, struct stat *), ftruncate(int, off_t), fileno(FILE *), isatty(int), fsync(int);
int fseeko(FILE *, off_t, int), pclose(FILE *), closedir(DIR *), fcntl(int, int, ...), pipe(int *), dup(int), dup2(int, int);
int getopt(int, char *const *, const char *), getopt_long(int, char *const *, const char *, const struct option *, int *);
int glob(const char *, int, int (*)(const char *, int), glob_t *), chdir(const char *), gethostname(char *, size_t);
int setenv(const char *, const char *, int), kill(pid_t, int), asprintf(char **, const char *, ...);
ssize_t read(int, void *, size_t), write(int, const void *, size_t), getline(char **, size_t *, FILE *);
ssize_t pread(int, void *, size_t, off_t), pwrite(int, const void *, size_t, off_t);
off_t lseek(int, off_t, int), ftello(FILE *);
FILE *fdopen(int, const char *), *popen(const char *, const char *);
DIR *opendir(const char *);
struct dirent *readdir(DIR *);
char *getcwd(char *, size_t), *realpath(const char *, char *), *basename(char *), *dirname(char *);
pid_t fork(void), getpid(void), wait(int *), waitpid(pid_t, int *, int);
long sysconf(int);
void globfree(glob_t *), _exit(int);
int socket(int, int, int), bind(int, const struct sockaddr *, socklen_t), connect(int, const struct sockaddr *, socklen_t);
int listen(int, int), accept(int, struct sockaddr *, socklen_t *), setsockopt(int, int, int, const void *, socklen_t);
int select(int, fd_set *, fd_set *, fd_set *, struct timeval *), inet_pton(int, const char *, void *);
ssize_t send(int, const void *, size_t, int), recv(int, void *, size_t, int);
unsigned htonl(unsigned), ntohl(unsigned), inet_addr(const char *);
unsigned short htons(unsigned short), ntohs(unsigned short);

/* Time and threads */
int gettimeofday(struct timeval *, void *), clock_gettime(clockid_t, struct timespec *), clock_getres(clockid_t, struct timespec *);
int nanosleep(const struct timespec *, struct timespec *), usleep(useconds_t), getrusage(int, struct rusage *);
int getrlimit(int, struct rlimit *), setrlimit(int, const struct rlimit *);
unsigned sleep(unsigned);
int sched_yield(void), sched_getcpu(void), sched_setaffinity(pid_t, size_t, const cpu_set_t *);
int sched_setscheduler(pid_t, int, const struct sched_param *), sched_get_priority_max(int);
pthread_t pthread_self(void);
void pthread_exit(void *);
int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *), pthread_join(pthread_t, void **), pthread_detach(pthread_t);
int pthread_attr_init(pthread_attr_t *), pthread_attr_destroy(pthread_attr_t *), pthread_attr_setdetachstate(pthread_attr_t *, int);
int pthread_mutex_init(pthread_mutex_t *, const void *), pthread_mutex_destroy(pthread_mutex_t *);
int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_trylock(pthread_mutex_t *), pthread_mutex_unlock(pthread_mutex_t *);
int pthread_cond_init(pthread_cond_t *, const void *), pthread_cond_destroy(pthread_cond_t *), pthread_cond_signal(pthread_cond_t *);
int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *), pthread_cond_broadcast(pthread_cond_t *);
int pthread_barrier_init(pthread_barrier_t *, const void *, unsigned), pthread_barrier_wait(pthread_barrier_t *);
int pthread_barrier_destroy(pthread_barrier_t *), sem_init(sem_t *, int, unsigned), sem_wait(sem_t *), sem_post(sem_t *);

/* A function's further arguments are read by calls that nothing is known of. */
#define va_start(list, last) __va_start(&(list))
#define va_end(list) ((void)0)
#define va_copy(to, from) ((void)((to) = (from)))
#define va_arg(list, type) (*(type *)__va_next(&(list), sizeof(type)))

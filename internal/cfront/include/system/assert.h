/* Without NDEBUG, assert is a builtin. */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#endif

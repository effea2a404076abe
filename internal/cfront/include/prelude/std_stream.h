// As much of <iostream> as prints numbers and text.
namespace std {
struct __manipulator { const char *text; };
constexpr __manipulator endl = {"\n"}, flush = {""};

struct ostream {
  const ostream &operator<<(__manipulator m) const { return __builtin_printf("%s", m.text), *this; }
  const ostream &operator<<(const char *text) const { return __builtin_printf("%s", text), *this; }
  template <class T, class = enable_if_t<is_arithmetic_v<T>>> const ostream &operator<<(T x) const {
    if constexpr (__is_one_of<T, char, signed char, unsigned char>) __builtin_printf("%c", x);
    else if constexpr (is_floating_point_v<T>) __builtin_printf("%g", x);
    else if constexpr (is_signed_v<T>) __builtin_printf("%ld", (long)x);
    else __builtin_printf("%lu", (unsigned long)x);
    return *this;
  }
};
static ostream cout, cerr;
} // namespace std

// As much of <string>, <iostream> and <iomanip> as prints numbers and text.
namespace std {
struct string {
  const char *__text;
  string(const char *text = "") : __text((char *)__builtin_memcpy(__builtin_malloc(__builtin_strlen(text) + 1), text, __builtin_strlen(text) + 1)) {}
  const char *c_str() const { return __text; }
  size_t size() const { return __builtin_strlen(__text); }
  size_t length() const { return size(); }
  bool empty() const { return !*__text; }
  bool operator==(string other) const { return __builtin_strcmp(__text, other.__text) == 0; }
  bool operator!=(string other) const { return !(*this == other); }
};
inline int stoi(string text) { return __builtin_atoi(text.__text); }

struct __Ending { const char *text; };
struct __Notation { char verb; };
struct __Precision { int digits; };
struct __Width { int columns; };
constexpr __Ending endl = {"\n"}, flush = {""};
constexpr __Notation fixed = {'f'}, scientific = {'e'}, defaultfloat = {'g'};
inline __Precision setprecision(int digits) { return {digits}; }
inline __Width setw(int columns) { return {columns}; }

struct ostream {
  char __verb;
  int __digits, __columns;
  int __width() { return std::exchange(__columns, 0); }
  ostream &operator<<(__Ending ending) { return __builtin_printf("%s", ending.text), *this; }
  ostream &operator<<(__Notation notation) { return __verb = notation.verb, *this; }
  ostream &operator<<(__Precision precision) { return __digits = precision.digits, *this; }
  ostream &operator<<(__Width width) { return __columns = width.columns, *this; }
  ostream &operator<<(const char *text) { return __builtin_printf("%*s", __width(), text), *this; }
  ostream &operator<<(string text) { return *this << text.__text; }
  template <class T, class = enable_if_t<is_arithmetic_v<T>>> ostream &operator<<(T x) {
    if constexpr (__is_one_of<T, char, signed char, unsigned char>) __builtin_printf("%*c", __width(), x);
    else if constexpr (is_floating_point_v<T>) __builtin_printf(__verb == 'f' ? "%*.*f" : __verb == 'e' ? "%*.*e" : "%*.*g", __width(), __digits, x);
    else if constexpr (is_signed_v<T>) __builtin_printf("%*ld", __width(), (long)x);
    else __builtin_printf("%*lu", __width(), (unsigned long)x);
    return *this;
  }
};
static ostream cout = {'g', 6, 0}, cerr = {'g', 6, 0};
} // namespace std

// <utility>, <tuple>, <functional>, <bit>, and the C library's names in std.
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t; using ::intmax_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t; using ::uintmax_t;
using ::div_t; using ::FILE; using ::time_t; using ::clock_t; using ::time; using ::atof; using ::atol; using ::getenv; using ::qsort;
using ::fopen; using ::fclose; using ::fread; using ::fwrite; using ::sprintf; using ::snprintf; using ::strcpy;
enum class byte : unsigned char {};
enum memory_order { memory_order_relaxed, memory_order_acquire = 2, memory_order_release, memory_order_acq_rel, memory_order_seq_cst };

inline void *malloc(size_t size) { return __builtin_malloc(size); }
inline void *calloc(size_t count, size_t size) { return __builtin_calloc(count, size); }
inline void *aligned_alloc(size_t alignment, size_t size) { return __builtin_aligned_alloc(alignment, size); }
inline void free(void *pointer) { __builtin_free(pointer); }
inline void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
inline void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
inline void *memset(void *to, int value, size_t size) { return __builtin_memset(to, value, size); }
inline int memcmp(const void *a, const void *b, size_t size) { return __builtin_memcmp(a, b, size); }
inline int strcmp(const char *a, const char *b) { return __builtin_strcmp(a, b); }
inline size_t strlen(const char *text) { return __builtin_strlen(text); }
inline int atoi(const char *text) { return __builtin_atoi(text); }
inline int puts(const char *text) { return __builtin_puts(text); }
inline int rand() { return __builtin_rand(); }
inline void srand(unsigned seed) { __builtin_srand(seed); }
inline void exit(int status) { __builtin_exit(status); }
inline void abort() { __builtin_abort(); }
inline clock_t clock() { return __builtin_clock(); }
template <class... Ts> int printf(const char *format, Ts... values) { return __builtin_printf(format, values...); }
template <class... Ts> int fprintf(FILE *to, const char *format, Ts... values) { return __builtin_fprintf(to, format, values...); }

template <class T> struct initializer_list {
  const T *first;
  size_t count;
  typedef T value_type;
  constexpr const T *begin() const { return first; }
  constexpr const T *end() const { return first + count; }
  constexpr size_t size() const { return count; }
};

template <class T> constexpr remove_reference_t<T> &&move(T &&x) { return static_cast<remove_reference_t<T> &&>(x); }
template <class T> constexpr T &&forward(remove_reference_t<T> &x) { return static_cast<T &&>(x); }
template <class T> constexpr T *addressof(T &x) { return &x; }
template <class T> constexpr const T &as_const(T &x) { return x; }
template <class T> constexpr void swap(T &a, T &b) { T held = std::move(a); a = std::move(b); b = std::move(held); }
template <class T, class U> constexpr T exchange(T &x, U value) { T old = std::move(x); x = std::move(value); return old; }
template <class To, class From> constexpr To bit_cast(From x) { return __builtin_bit_cast(To, x); }
template <class T> constexpr int popcount(T x) { return __builtin_popcountll(x); }
template <class T> constexpr int countr_zero(T x) { return x ? __builtin_ctzll(x) : 8 * (int)sizeof(T); }
template <class T> constexpr int bit_width(T x) { return x ? 64 - __builtin_clzll(x) : 0; }
template <class T> constexpr int countl_zero(T x) { return 8 * (int)sizeof(T) - bit_width(x); }

template <class T, T... Is> struct integer_sequence {
  typedef T value_type;
  static constexpr size_t size() { return sizeof...(Is); }
};
template <size_t... Is> using index_sequence = integer_sequence<size_t, Is...>;
template <class T, T N> using make_integer_sequence = __make_integer_seq<integer_sequence, T, N>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... Ts> using index_sequence_for = make_index_sequence<sizeof...(Ts)>;

template <class A, class B> struct pair {
  typedef A first_type;
  typedef B second_type;
  A first;
  B second;
  constexpr pair() : first(), second() {}
  constexpr pair(const A &a, const B &b) : first(a), second(b) {}
  template <class C, class D> constexpr pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
  constexpr bool operator==(const pair &other) const { return first == other.first && second == other.second; }
  constexpr bool operator!=(const pair &other) const { return !(*this == other); }
  constexpr bool operator<(const pair &other) const { return first < other.first || (!(other.first < first) && second < other.second); }
  constexpr bool operator>(const pair &other) const { return other < *this; }
};
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return pair<A, B>(a, b); }

template <class... Ts> struct tuple {
  template <class Other> constexpr void __assign(const Other &) {}
};
template <class T, class... Rest> struct tuple<T, Rest...> {
  T __head;
  [[no_unique_address]] tuple<Rest...> __tail;
  constexpr tuple() : __head(), __tail() {}
  constexpr tuple(T head, Rest... rest) : __head(head), __tail{rest...} {}
  template <class Other> constexpr void __assign(const Other &other) { __head = other.__head; __tail.__assign(other.__tail); }
  template <class... Us> constexpr tuple &operator=(const tuple<Us...> &other) { __assign(other); return *this; }
  template <class A, class B> constexpr tuple &operator=(const pair<A, B> &other) {
    __head = other.first;
    __tail.__head = other.second;
    return *this;
  }
};
template <class... Ts> constexpr tuple<Ts...> make_tuple(Ts... values) { return tuple<Ts...>(values...); }
template <class... Ts> constexpr tuple<Ts &...> tie(Ts &...places) { return tuple<Ts &...>(places...); }
template <size_t I, class T> constexpr auto __part(T &whole, decltype(&whole.__tail) = nullptr) {
  if constexpr (I == 0) return &whole.__head; else return __part<I - 1>(whole.__tail);
}
template <size_t I, class... Ts> constexpr auto &get(tuple<Ts...> &whole) { return *__part<I>(whole); }
template <size_t I, class... Ts> constexpr const auto &get(const tuple<Ts...> &whole) { return *__part<I>(whole); }
template <size_t I, class A, class B> constexpr auto &get(pair<A, B> &p) { if constexpr (I == 0) return p.first; else return p.second; }
template <size_t I, class A, class B> constexpr const auto &get(const pair<A, B> &p) { if constexpr (I == 0) return p.first; else return p.second; }
template <class T> struct tuple_size;
template <class... Ts> struct tuple_size<tuple<Ts...>> : integral_constant<size_t, sizeof...(Ts)> {};
template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;
template <class F, class... Args> constexpr decltype(auto) invoke(F &&f, Args &&...args) { return f(std::forward<Args>(args)...); }
template <class F, class T, size_t... Is> constexpr decltype(auto) __spread(F &f, T &whole, index_sequence<Is...>) { return f(std::get<Is>(whole)...); }
template <class F, class T> constexpr decltype(auto) apply(F &&f, T &&whole) {
  return __spread(f, whole, make_index_sequence<tuple_size_v<remove_cvref_t<T>>>());
}
template <size_t I, class T> struct tuple_element;
template <size_t I, class T, class... Rest> struct tuple_element<I, tuple<T, Rest...>> : tuple_element<I - 1, tuple<Rest...>> {};
template <class T, class... Rest> struct tuple_element<0, tuple<T, Rest...>> { typedef T type; };
template <size_t I, class T> using tuple_element_t = typename tuple_element<I, T>::type;

#define __FUNCTOR(name, Result, op) \
  template <class T = void> struct name { constexpr Result operator()(T a, T b) const { return a op b; } }; \
  template <> struct name<void> { template <class A, class B> constexpr auto operator()(A a, B b) const { return a op b; } };
__FUNCTOR(plus, T, +) __FUNCTOR(minus, T, -) __FUNCTOR(multiplies, T, *) __FUNCTOR(divides, T, /) __FUNCTOR(modulus, T, %)
__FUNCTOR(bit_and, T, &) __FUNCTOR(bit_or, T, |) __FUNCTOR(bit_xor, T, ^) __FUNCTOR(logical_and, bool, &&) __FUNCTOR(logical_or, bool, ||)
__FUNCTOR(less, bool, <) __FUNCTOR(greater, bool, >) __FUNCTOR(less_equal, bool, <=) __FUNCTOR(greater_equal, bool, >=)
__FUNCTOR(equal_to, bool, ==) __FUNCTOR(not_equal_to, bool, !=)
#undef __FUNCTOR
template <class T> struct negate { constexpr T operator()(T x) const { return -x; } };
struct identity { template <class T> constexpr T operator()(T x) const { return x; } };
} // namespace std

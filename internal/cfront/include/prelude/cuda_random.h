// cuRAND's generators for the device, with the states and the sequences that it has.
struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
struct curandStateSobol32 { unsigned i, x, c, direction_vectors[32]; };
struct curandStateSobol64 { unsigned long long i, x, c, direction_vectors[64]; };
typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
typedef curandStateSobol32 curandStateSobol32_t;
typedef curandStateSobol64 curandStateSobol64_t;
typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

// Marsaglia's xorwow.
inline unsigned curand(curandState *s) {
  unsigned t = s->v[0] ^ s->v[0] >> 2;
  s->v[0] = s->v[1], s->v[1] = s->v[2], s->v[2] = s->v[3], s->v[3] = s->v[4];
  s->v[4] ^= s->v[4] << 4 ^ t ^ t << 1;
  return s->v[4] + (s->d += 362437);
}
inline void __skip(unsigned long long sequences, unsigned long long steps, curandState *s) {
  typedef unsigned Words __attribute__((ext_vector_type(8)));
  Words v = __xorwow_skip(Words{s->v[0], s->v[1], s->v[2], s->v[3], s->v[4]}, sequences, steps);
  __builtin_memcpy(s->v, &v, sizeof s->v);
  s->d += 362437 * (unsigned)steps;
}
inline void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset, curandState *s) {
  unsigned low = 1099087573u * ((unsigned)seed ^ 0xaad26b49u), high = 2591861531u * ((unsigned)(seed >> 32) ^ 0xf7dcefddu);
  *s = curandState{6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  __skip(sequence, offset, s);
}

// Philox, by Salmon and others, with ten rounds.
inline uint4 curand_Philox4x32_10(uint4 c, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; round++, key.x += 0x9e3779b9u, key.y += 0xbb67ae85u)
    c = uint4{__umulhi(0xcd9e8d57u, c.z) ^ c.y ^ key.x, 0xcd9e8d57u * c.z, __umulhi(0xd2511f53u, c.x) ^ c.w ^ key.y, 0xd2511f53u * c.x};
  return c;
}
inline void __skip(unsigned long long sequences, unsigned long long steps, curandStatePhilox4_32_10 *s) {
  unsigned long long blocks = steps / 4 + (steps % 4 + s->STATE) / 4, low = (s->ctr.x | (unsigned long long)s->ctr.y << 32) + blocks;
  unsigned long long high = (s->ctr.z | (unsigned long long)s->ctr.w << 32) + sequences + (low < blocks);
  s->ctr = uint4{(unsigned)low, (unsigned)(low >> 32), (unsigned)high, (unsigned)(high >> 32)};
  s->STATE = (s->STATE + steps) % 4;
  s->output = curand_Philox4x32_10(s->ctr, s->key);
}
inline void curand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset, curandStatePhilox4_32_10 *s) {
  *s = curandStatePhilox4_32_10{};
  s->key = uint2{(unsigned)seed, (unsigned)(seed >> 32)};
  __skip(sequence, offset, s);
}
inline unsigned curand(curandStatePhilox4_32_10 *s) {
  unsigned x = s->STATE == 0 ? s->output.x : s->STATE == 1 ? s->output.y : s->STATE == 2 ? s->output.z : s->output.w;
  if (s->STATE == 3) __skip(0, 1, s); else s->STATE++;
  return x;
}
inline uint4 curand4(curandStatePhilox4_32_10 *s) {
  unsigned x = curand(s), y = curand(s), z = curand(s);
  return uint4{x, y, z, curand(s)};
}
template <class State> void skipahead(unsigned long long steps, State *s) { __skip(0, steps, s); }
template <class State> void skipahead_sequence(unsigned long long sequences, State *s) { __skip(sequences, 0, s); }

// Sobol's sequences, in the order of Gray's code.
template <class T, class State> void __start_sobol(const T *directions, T offset, State *s) {
  s->i = offset, s->x = s->c = 0;
  for (unsigned bit = 0; bit < 8 * sizeof(T); bit++) {
    s->direction_vectors[bit] = directions[bit];
    if ((offset ^ offset >> 1) >> bit & 1) s->x ^= directions[bit];
  }
}
inline void curand_init(const unsigned *directions, unsigned offset, curandStateSobol32 *s) { __start_sobol(directions, offset, s); }
inline void curand_init(const unsigned long long *directions, unsigned long long offset, curandStateSobol64 *s) { __start_sobol(directions, offset, s); }
inline unsigned curand(curandStateSobol32 *s) { return std::exchange(s->x, s->x ^ s->direction_vectors[(__ffs(~s->i++) - 1) & 31]); }
inline unsigned long long curand(curandStateSobol64 *s) { return std::exchange(s->x, s->x ^ s->direction_vectors[(__ffsll(~s->i++) - 1) & 63]); }

// The distributions. A uniform number is above 0 and at most 1.
inline float __uniform(unsigned x) { return x * 0x1p-32f + 0x1p-33f; }
inline float __uniform(unsigned long long x) { return __uniform((unsigned)(x >> 32)); }
inline double __uniform_double(unsigned x) { return x * 0x1p-32 + 0x1p-32; }
inline double __uniform_double(unsigned long long x) { return (x >> 11) * 0x1p-53 + 0x1p-54; }
template <class State> double __uniform_of_two(State *s) {
  unsigned long long low = curand(s);
  return (low ^ (unsigned long long)curand(s) << 21) * 0x1p-53 + 0x1p-54;
}
template <class State> float curand_uniform(State *s) { return __uniform(curand(s)); }
template <class State> double curand_uniform_double(State *s) { return __uniform_double(curand(s)); }
inline double curand_uniform_double(curandState *s) { return __uniform_of_two(s); }
inline float4 curand_uniform4(curandStatePhilox4_32_10 *s) {
  uint4 x = curand4(s);
  return float4{__uniform(x.x), __uniform(x.y), __uniform(x.z), __uniform(x.w)};
}

// Box and Muller's transform makes two normal numbers, and the state keeps the second.
template <class State> float2 curand_normal2(State *s) {
  float radius = __builtin_sqrtf(-2 * __builtin_logf(__uniform(curand(s)))), angle = 6.2831855f * __uniform(curand(s));
  return float2{radius * __sinf(angle), radius * __cosf(angle)};
}
template <class State> double2 curand_normal2_double(State *s) {
  double radius = __builtin_sqrt(-2 * __builtin_log(__uniform_of_two(s))), turns = 2 * __uniform_of_two(s);
  return double2{radius * __builtin_sinpi(turns), radius * __builtin_cospi(turns)};
}
template <class State> float curand_normal(State *s) {
  if (std::exchange(s->boxmuller_flag, !s->boxmuller_flag)) return s->boxmuller_extra;
  float2 two = curand_normal2(s);
  return s->boxmuller_extra = two.y, two.x;
}
template <class State> double curand_normal_double(State *s) {
  if (std::exchange(s->boxmuller_flag_double, !s->boxmuller_flag_double)) return s->boxmuller_extra_double;
  double2 two = curand_normal2_double(s);
  return s->boxmuller_extra_double = two.y, two.x;
}
inline float4 curand_normal4(curandStatePhilox4_32_10 *s) {
  float2 low = curand_normal2(s), high = curand_normal2(s);
  return float4{low.x, low.y, high.x, high.y};
}
template <class State> float curand_log_normal(State *s, float mean, float deviation) { return __builtin_expf(mean + deviation * curand_normal(s)); }

// These are called, and not run.
float curand_normal(curandStateSobol32 *), curand_normal(curandStateSobol64 *);
double curand_normal_double(curandStateSobol32 *), curand_normal_double(curandStateSobol64 *);
template <class State> unsigned curand_poisson(State *, double);

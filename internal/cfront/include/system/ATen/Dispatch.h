// PyTorch's dispatch, which calls a lambda with each scalar_t that it may pick. The rest of PyTorch is missing.
#pragma once
#include <ATen/core/Tensor.h>
#define __AT_CASE(T, ...) { using scalar_t = T; (__VA_ARGS__)(); }
#define __AT_FLOATS(...) __AT_CASE(double, __VA_ARGS__) __AT_CASE(float, __VA_ARGS__)
#define __AT_INTEGERS(...) \
  __AT_CASE(uint8_t, __VA_ARGS__) __AT_CASE(int8_t, __VA_ARGS__) __AT_CASE(int16_t, __VA_ARGS__) __AT_CASE(int, __VA_ARGS__) __AT_CASE(int64_t, __VA_ARGS__)
#define __AT_ALL(...) __AT_INTEGERS(__VA_ARGS__) __AT_FLOATS(__VA_ARGS__)
#define __AT_ALSO(tag, ...) __AT_CASE(typename at::__Scalar<tag>::type, __VA_ARGS__)

#define AT_DISPATCH_FLOATING_TYPES(type, name, ...) { __AT_FLOATS(__VA_ARGS__) }
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(type, name, ...) { __AT_FLOATS(__VA_ARGS__) __AT_CASE(at::Half, __VA_ARGS__) }
#define AT_DISPATCH_FLOATING_TYPES_AND(a, type, name, ...) { __AT_FLOATS(__VA_ARGS__) __AT_ALSO(a, __VA_ARGS__) }
#define AT_DISPATCH_FLOATING_TYPES_AND2(a, b, type, name, ...) { __AT_FLOATS(__VA_ARGS__) __AT_ALSO(a, __VA_ARGS__) __AT_ALSO(b, __VA_ARGS__) }
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(type, name, ...) { __AT_CASE(at::Half, __VA_ARGS__) __AT_CASE(at::BFloat16, __VA_ARGS__) }
#define AT_DISPATCH_INTEGRAL_TYPES(type, name, ...) { __AT_INTEGERS(__VA_ARGS__) }
#define AT_DISPATCH_ALL_TYPES(type, name, ...) { __AT_ALL(__VA_ARGS__) }
#define AT_DISPATCH_ALL_TYPES_AND(a, type, name, ...) { __AT_ALL(__VA_ARGS__) __AT_ALSO(a, __VA_ARGS__) }
#define AT_DISPATCH_ALL_TYPES_AND2(a, b, type, name, ...) { __AT_ALL(__VA_ARGS__) __AT_ALSO(a, __VA_ARGS__) __AT_ALSO(b, __VA_ARGS__) }
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) { { using index_t = int; (__VA_ARGS__)(); } { using index_t = int64_t; (__VA_ARGS__)(); } }

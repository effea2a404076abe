/* Reads two arrays of N numbers of the type T, and writes the ROWS arrays that compute makes of them.
   Compute is a C function that is compiled with this file, or with OPENCL the kernel in argv[1]. */
#include <stdio.h>

static T x[N], y[N], out[ROWS * N];

#ifdef OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static int run(const char *source) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 77;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "-cl-opt-disable", NULL, NULL)) return 1;
  cl_kernel kernel = clCreateKernel(program, "compute", NULL);
  void *arrays[] = {x, y, out};
  size_t sizes[] = {sizeof x, sizeof y, sizeof out}, threads = N, group = 1;
  cl_mem buffer;
  for (int i = 0; i < 3; i++) {
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizes[i], arrays[i], NULL);
    clSetKernelArg(kernel, i, sizeof buffer, &buffer);
  }
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &group, 0, NULL, NULL) ||
         clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
}
#else
void compute(T *, T *, T *);
static int run(const char *unused) { return compute(x, y, out), 0; }
#endif

int main(int argc, char **argv) {
  if (!fread(x, sizeof x, 1, stdin) || !fread(y, sizeof y, 1, stdin)) return 1;
  int status = run(argv[1]);
  return status ? status : !fwrite(out, sizeof out, 1, stdout);
}

// machine h100
#define THROUGH(declaration, written, read) \
  __shared__ declaration; written = y[threadIdx.x]; __syncthreads(); y[threadIdx.x] = read
#define X threadIdx.x
#define Y threadIdx.y

__global__ void square(float *y) { THROUGH(float t[32][32], t[Y][X], t[X][Y]); } // want "read t with 32-way"
__global__ void narrow(float *y) { THROUGH(float t[16][16], t[X][Y], t[Y][X]); } // want "write t with 8-way"
__global__ void pairs(float *y) { THROUGH(float t[512], t[X], t[2 * X]); }       // want "2-way"
__global__ void wide(float *y) { THROUGH(double t[1024], t[X], t[4 * X]); }      // want "4-way bank conflicts, which takes 8 passes where 2"

__global__ void padded(float *y) { THROUGH(float t[32][33], t[Y][X], t[X][Y]); }
__global__ void swizzled(float *y) { THROUGH(float t[32][32], t[Y][X ^ Y], t[X][Y ^ X]); }
__global__ void broadcast(float *y) { THROUGH(float t[256], t[X], t[X / 32 * 32]); }
__global__ void bytes(float *y) { THROUGH(char t[1024], t[X], t[4 * X]); }
__global__ void any_width(float *y, int n) { THROUGH(float t[4096], t[X], t[X * n]); }
__global__ void merged(float *y) { THROUGH(float t[1024], t[X], t[4 * X] + t[4 * X + 1] + t[4 * X + 2] + t[4 * X + 3]); }

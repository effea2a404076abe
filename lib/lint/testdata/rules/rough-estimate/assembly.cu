__global__ void lane(unsigned *p) {
  unsigned id;
  asm("mov.u32 %0, %%pm3;" : "=r"(id)); // want "inline assembly"
  p[threadIdx.x] = id;
}

// machine h100
__constant__ float large[12000]; // want "take 68000 bytes, and constant memory has 65536"
__constant__ float unused[5000];
struct Table { float entries[9000]; };

__global__ void one(float *y, int i) { *y = large[i]; }
__global__ void by_value(float *y, Table table) { *y = table.entries[0]; } // want "parameters of by_value take 36008 bytes"

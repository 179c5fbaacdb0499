#include "bzlib.h"
#include "sample.h"

void bz_internal_error(int code) { exit(code); }

int main(void) {
  char *text = prose(80000);
  unsigned size = strlen(text), packedSize = size;
  char *packed = malloc(size);
  int status = BZ2_bzBuffToBuffCompress(packed, &packedSize, text, size, 9, 0, 0);
  status |= BZ2_bzBuffToBuffDecompress(text, &size, packed, packedSize, 0, 0);
  printf("%d %u %x\n", status, packedSize, checksum(0, text, size));
}

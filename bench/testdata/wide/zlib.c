#include "zlib.h"
#include "sample.h"

int main(void) {
  Bytef *text = (Bytef *)prose(60000);
  uLongf size = strlen((char *)text);
  Bytef *packed = malloc(size);
  for (int level = 1; level <= 9; level += 4) {
    uLongf packedSize = size;
    int status = compress2(packed, &packedSize, text, size, level);
    status |= uncompress(text, &size, packed, packedSize);
    printf("%d %lu %lx\n", status, packedSize, crc32(0, text, size));
  }
}

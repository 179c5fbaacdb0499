#include "lz4hc.h"
#include "sample.h"

int main(void) {
  char *text = prose(60000);
  int size = strlen(text), room = LZ4_compressBound(size);
  char *packed = malloc(room);
  for (int level = 0; level <= 12; level += 3) {
    int packedSize = level ? LZ4_compress_HC(text, packed, size, room, level) : LZ4_compress_default(text, packed, size, room);
    printf("%d %x\n", packedSize, checksum(0, text, LZ4_decompress_safe(packed, text, packedSize, size)));
  }
}

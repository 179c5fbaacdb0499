#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#include "sample.h"
#include "stb_image_resize.h"
#include "stb_image_write.h"
#include "stb_perlin.h"

enum { small = 200, large = 600 };

static void onOutput(void *sum, void *data, int size) { *(unsigned *)sum = checksum(*(unsigned *)sum, data, size); }

int main(void) {
  unsigned char *noise = malloc(small * small * 3), *image = malloc(large * large * 3);
  for (int i = 0; i < small * small * 3; i++) noise[i] = 128 + 100 * stb_perlin_noise3(i / 3 % small / 30.f, i / 3 / small / 30.f, i % 3, 0, 0, 0);
  stbir_resize_uint8(noise, small, small, 0, image, large, large, 0, 3);
  unsigned sum = 0;
  stbi_write_jpg_to_func(onOutput, &sum, large, large, 3, image, 90);
  stbi_write_png_to_func(onOutput, &sum, large, large, 3, image, large * 3);
  printf("%x\n", sum);
}

#include "kiss_fftnd.h"
#include "sample.h"

enum { rows = 240, columns = 280, size = rows * columns };

int main(void) {
  static kiss_fft_cpx signal[size], spectrum[size];
  const int shape[] = {rows, columns};
  kiss_fftnd_cfg plan = kiss_fftnd_alloc(shape, 2, 0, NULL, NULL);
  unsigned sum = 0;
  for (int i = 0; i < size; i++) signal[i].r = below(1000);
  for (int i = 0; i < 40; i++) {
    signal[i].i = i;
    kiss_fftnd(plan, signal, spectrum);
    sum = checksum(sum, spectrum, 4096);
  }
  printf("%x\n", sum);
}

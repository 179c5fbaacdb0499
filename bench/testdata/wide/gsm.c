#include "gsm.h"
#include "sample.h"

int main(void) {
  gsm encoder = gsm_create(), decoder = gsm_create();
  unsigned sum = 0;
  for (int i = 0; i < 5000; i++) {
    gsm_signal samples[160];
    gsm_frame frame;
    for (int t = 0; t < 160; t++) samples[t] = t * (i % 50 + 20) % 400 * 30 - 6000 + below(500);
    gsm_encode(encoder, samples, frame);
    gsm_decode(decoder, frame, samples);
    sum = checksum(sum, samples, sizeof samples);
  }
  printf("%x\n", sum);
}

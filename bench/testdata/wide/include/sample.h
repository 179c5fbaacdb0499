// Input for the workloads, which is the same on every run, and a checksum of their output.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned below(unsigned limit) {
  static unsigned state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 8) % limit;
}

// word returns one of 5,000 words, the first of them far more often than the last.
static const char *word(void) {
  static char text[16];
  char *end = text;
  for (unsigned n = below(below(5000) + 1) * 7919 + 26; n > 0; n /= 26) *end++ = 'a' + n % 26;
  *end = 0;
  return text;
}

// records returns head, then count copies of format with a word and a number in each, then tail.
static char *records(const char *head, const char *format, int count, const char *tail) {
  char *text = (char *)malloc(strlen(head) + count * (strlen(format) + 24) + strlen(tail) + 1);
  char *end = text + sprintf(text, "%s", head);
  while (count-- > 0) {
    const char *name = word();
    end += sprintf(end, format, name, below(1000));
  }
  strcpy(end, tail);
  return text;
}

static char *prose(int words) { return records("", "%s %u, ", words, ""); }

static char *xml(int items) {
  return records("<list>", "<item kind='a &amp; b'><name>%s</name><!-- note --><price>%u</price></item>\n", items, "</list>");
}

static unsigned checksum(unsigned sum, const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) sum = sum * 31 + ((const unsigned char *)data)[i];
  return sum;
}

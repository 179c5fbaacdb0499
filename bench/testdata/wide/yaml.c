#include "yaml.h"
#include "sample.h"

static int onOutput(void *sum, unsigned char *text, size_t size) {
  *(unsigned *)sum = checksum(*(unsigned *)sum, text, size);
  return 1;
}

int main(void) {
  char *text = records("", "- name: \"%s\"\n  sizes: [1, 2, %u]\n  note: |\n    two\n    lines\n", 20000, "");
  unsigned sum = 0;
  yaml_parser_t parser;
  yaml_emitter_t emitter;
  yaml_document_t document;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (unsigned char *)text, strlen(text));
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output(&emitter, onOutput, &sum);
  int ok = yaml_parser_load(&parser, &document) && yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter);
  printf("%d %x\n", ok, sum);
}

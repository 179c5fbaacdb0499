#include "expat.h"
#include "sample.h"

static void onText(void *sum, const char *text, int size) { *(unsigned *)sum = checksum(*(unsigned *)sum, text, size); }

static void onElement(void *sum, const char *name, const char **attributes) { onText(sum, name, strlen(name)); }

int main(void) {
  char *text = xml(10000);
  unsigned sum = 0;
  for (int i = 0; i < 12; i++) {
    XML_Parser parser = XML_ParserCreateNS(NULL, ':');
    XML_SetHashSalt(parser, 1);
    XML_SetUserData(parser, &sum);
    XML_SetStartElementHandler(parser, onElement);
    XML_SetCharacterDataHandler(parser, onText);
    sum += XML_Parse(parser, text, strlen(text), 1);
    XML_ParserFree(parser);
  }
  printf("%x\n", sum);
}

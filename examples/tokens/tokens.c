// Counts the words, numbers, strings and comments on stdin, or in a sample if
// stdin is empty. It needs no C library:
//
//   clang --target=wasm32 -O2 -nostdlib tokens.c -o tokens.wasm
//
// Keep wasm-opt off PATH for this, or clang runs it on the result.

typedef unsigned long size_t;
struct buffer { const char *data; size_t size; };

#define WASI(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name)))
WASI(fd_read) int fd_read(int fd, struct buffer *buffers, size_t count, size_t *done);
WASI(fd_write) int fd_write(int fd, struct buffer *buffers, size_t count, size_t *done);

enum state { BETWEEN, WORD, NUMBER, STRING, COMMENT, ESCAPE, SLASH };

static unsigned counts[COMMENT + 1];

static int is_digit(char c) { return c >= '0' && c <= '9'; }
static int is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static enum state open_token(char c) {
  enum state next = is_letter(c) ? WORD : is_digit(c) ? NUMBER : c == '"' ? STRING : BETWEEN;
  counts[next]++;
  return c == '/' ? SLASH : next;
}

// scan is a state machine of the kind that wopt turns into direct jumps.
static enum state scan(enum state state, const char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    char c = text[i];
    switch (state) {
    case BETWEEN: state = open_token(c); break;
    case WORD:    state = is_letter(c) || is_digit(c) ? WORD : open_token(c); break;
    case NUMBER:  state = is_digit(c) || c == '.' ? NUMBER : open_token(c); break;
    case STRING:  state = c == '"' ? BETWEEN : c == '\\' ? ESCAPE : STRING; break;
    case ESCAPE:  state = STRING; break;
    case COMMENT: state = c == '\n' ? BETWEEN : COMMENT; break;
    case SLASH:
      counts[COMMENT] += c == '/';
      state = c == '/' ? COMMENT : open_token(c);
      break;
    }
  }
  return state;
}

static void print(const char *text, size_t size) {
  size_t done;
  fd_write(1, &(struct buffer){text, size}, 1, &done);
}

static void report(unsigned count, const char *label, size_t size) {
  char digits[10], *end = digits + sizeof digits, *first = end;
  do *--first = '0' + count % 10; while (count /= 10);
  print(first, end - first);
  print(label, size);
}

#define TEXT(literal) literal, sizeof literal - 1

void _start(void) {
  static char chunk[4096];
  enum state state = BETWEEN;
  size_t size, total = 0;
  while (fd_read(0, &(struct buffer){chunk, sizeof chunk}, 1, &size) == 0 && size > 0) {
    state = scan(state, chunk, size);
    total += size;
  }
  if (total == 0) scan(BETWEEN, TEXT("area = 3.14 * r2 / 1; // a circle\nprint(\"\\\"area\\\"\", area);\n"));
  report(counts[WORD], TEXT(" words\n"));
  report(counts[NUMBER], TEXT(" numbers\n"));
  report(counts[STRING], TEXT(" strings\n"));
  report(counts[COMMENT], TEXT(" comments\n"));
}

#include <stdio.h>

#include "duktape.h"

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
    "var items = [];\n"
    "for (var i = 0; i < 3000; i++) items.push({ name: (i * 7919 % 10007).toString(16), price: i / 8 });\n"
    "var text = JSON.stringify(JSON.parse(JSON.stringify(items)).slice(0, 1000).map(function (x) { return x.name + x.price; }));\n"
    "fib(24) + ' ' + text.match(/[a-f]\\d+/g).length";

int main(void) {
  duk_context *context = duk_create_heap_default();
  duk_eval_string(context, script);
  puts(duk_get_string(context, -1));
}

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "local words, seen = {}, 0\n"
    "for i = 1, 30000 do words[i] = string.format('%x', i * 7919 % 10007) end\n"
    "table.sort(words)\n"
    "for word in table.concat(words, ' '):gmatch('%a%d+') do seen = seen + math.sqrt(#word) end\n"
    "print(fib(27), seen)";

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_requiref(state, "_G", luaopen_base, 1);
  luaL_requiref(state, "string", luaopen_string, 1);
  luaL_requiref(state, "table", luaopen_table, 1);
  luaL_requiref(state, "math", luaopen_math, 1);
  return luaL_dostring(state, script);
}

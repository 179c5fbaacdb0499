// WASI has no setjmp. The interpreters use it only for errors, which their workloads do not raise.
typedef int jmp_buf[1];
#define setjmp(buffer) 0
#define _setjmp setjmp
#define longjmp(buffer, value) __builtin_trap()
#define _longjmp longjmp

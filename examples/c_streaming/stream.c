/* stream MODEL LIMIT
 *
 * Reads a prompt of token numbers from each line of standard input, and prints LIMIT more as the
 * model makes them. The model remembers the earlier lines, until one says "reset". Ctrl-C cancels.
 */
#include <inttypes.h>
#include <oarlock.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE = 4096 };

static OarlockCall* call;

static void cancel(int signal_number) {
  (void)signal_number;
  oarlock_call_cancel(call);
}

static int print_token(void* context, const char* name, const DLTensor* value) {
  if (strcmp(name, "token") != 0 || value->dtype.code != kDLInt || value->dtype.bits != 64)
    return 0;
  fprintf(context, "%" PRId64 " ", *(const int64_t*)value->data);
  return fflush(context); /* If nobody listens any more, this cancels the run. */
}

static DLTensor int64_tensor(int64_t* data, int32_t ndim, int64_t* shape) {
  return (DLTensor){
      .data = data, .device = {kDLCPU, 0}, .ndim = ndim, .dtype = {kDLInt, 64, 1}, .shape = shape};
}

static OarlockStatus generate(int64_t* prompt, int64_t length, int64_t limit) {
  const DLTensor inputs[] = {int64_tensor(prompt, 1, &length), int64_tensor(&limit, 0, NULL)};
  const char* name;
  DLTensor generated;
  OarlockStatus status = oarlock_call_run(call, inputs, 2, print_token, stdout);
  if (status == OARLOCK_OK) status = oarlock_call_output(call, 0, &name, &generated);
  if (status == OARLOCK_OK && generated.ndim == 1)
    printf("(%" PRId64 " tokens)\n", generated.shape[0]);
  return status;
}

/* Returns how many there are, or -1 if the text has anything else. */
static int64_t parse_numbers(const char* text, int64_t* numbers, int64_t capacity) {
  int64_t count = 0;
  for (char* end; count < capacity; text = end) {
    numbers[count] = strtoll(text, &end, 10);
    if (end == text) break;
    ++count;
  }
  return text[strspn(text, " \t\r\n")] == '\0' ? count : -1;
}

/* Returns what went wrong, or NULL. */
static const char* answer_lines(OarlockProgram* program, int64_t limit) {
  char line[MAX_LINE];
  int64_t prompt[MAX_LINE / 2];
  while (fgets(line, sizeof line, stdin)) {
    if (!strchr(line, '\n') && !feof(stdin)) return "the line is too long";
    line[strcspn(line, "\r\n")] = '\0';
    const int64_t length = parse_numbers(line, prompt, MAX_LINE / 2);
    if (strcmp(line, "reset") == 0) {
      if (oarlock_program_reset(program) != OARLOCK_OK) return oarlock_last_error();
    } else if (length < 0) {
      return "a line must hold token numbers, or the word reset";
    } else if (length > 0 && generate(prompt, length, limit) != OARLOCK_OK) {
      return oarlock_last_error();
    }
  }
  return NULL;
}

int main(int argc, char** argv) {
  int64_t limit;
  if (argc != 3 || parse_numbers(argv[2], &limit, 1) != 1) {
    fputs("usage: stream MODEL LIMIT\n", stderr);
    return 2;
  }
  OarlockProgram* program;
  const char* problem;
  if (oarlock_program_load(argv[1], "cpu", &program) != OARLOCK_OK ||
      oarlock_call_create(program, &call) != OARLOCK_OK) {
    problem = oarlock_last_error();
  } else {
    signal(SIGINT, cancel);
    problem = answer_lines(program, limit);
    signal(SIGINT, SIG_DFL);
  }
  if (problem) fprintf(stderr, "stream: %s\n", problem);
  oarlock_call_free(call);
  oarlock_program_free(program);
  return problem ? 1 : 0;
}

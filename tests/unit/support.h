/* support.h - What the Check suites share. Each test_NAME.c defines `test_suite`. */
#ifndef POSI_TEST_SUPPORT_H
#define POSI_TEST_SUPPORT_H
#include "base/error.h"

#include <check.h>

/* Add the program's tests to its one test case. */
void test_suite(TCase *tests);

/* Each test has this error to pass to the calls that it checks. */
extern posi_error test_error;
#define ERR (&test_error)

/* The call must succeed. */
#define OK(call) test_expect((call), POSI_OK, "", __FILE__, __LINE__)
/* The call must fail with `status`, and its diagnostic must contain `words`. */
#define FAILS(call, status, words) test_expect((call), (status), (words), __FILE__, __LINE__)
void test_expect(posi_status got, posi_status wanted, const char *words, const char *file,
                 int line);

/* A path below the top of the source tree, valid until the process ends. */
const char *test_path(const char *relative);

#endif

/* limits.h - The stated limits. Past one, the answer is a quick POSI_ELIMIT that names it. */
#ifndef POSI_BASE_LIMITS_H
#define POSI_BASE_LIMITS_H

enum {
    POSI_MAX_SOURCE = 256 << 20, /* bytes in a file that is read */
    POSI_MAX_NESTING = 1000,
    POSI_MAX_CALL_DEPTH = 10000,
    POSI_MAX_IMPORT_DEPTH = 100,
    POSI_MAX_LIST = 100000000,
    POSI_MAX_VARIABLES = 1000000,
    POSI_MAX_SET = 1000000,
    POSI_MAX_MODEL_SIZE = 1 << 28, /* edges and leaf entries */
    POSI_MAX_RULE_DEPTH = 10000,   /* variables that one rule reads at once */
    POSI_MAX_HORIZON = 1000000000
};

#endif

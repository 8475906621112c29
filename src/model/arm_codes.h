/* arm_codes.h - Number an arm's own states, choices and observations, and read them from a row.
 *
 * An arm's QUERY is the joint value of its queried bits; an arm that stands for the empty query has
 * one more, for that. Its ACT says which of its positions is picked, where that is a choice; which
 * value of the selector names it; and its actions, with any that are shared or lent. */
#ifndef POSI_MODEL_ARM_CODES_H
#define POSI_MODEL_ARM_CODES_H
#include "model/arms.h"

/* A variable counts as 0 unless the arm is chosen by each naming in `needs`, which has a bit for
 * each; and unless the cell `guard`, if that is not -1, is 1. */
typedef struct {
    int32_t var, size, stride, guard;
    unsigned needs;
} posi_digit;

/* The joint value of some variables. The first is slowest. */
typedef struct {
    int32_t count, size;
    posi_digit *digits;
} posi_code;

static inline int32_t posi_code_read(const posi_code *code, unsigned chosen, const int32_t *row)
{
    int32_t value = 0;
    for (int32_t i = 0; i < code->count; i++) {
        const posi_digit *digit = &code->digits[i];
        if (!(digit->needs & ~chosen) && (digit->guard < 0 || row[digit->guard] > 0))
            value += digit->stride * row[digit->var];
    }
    return value;
}

static inline int32_t posi_digit_of(const posi_digit *digit, int32_t value)
{
    return value / digit->stride % digit->size;
}

static inline void posi_code_write(const posi_code *code, unsigned chosen, int32_t value,
                                   int32_t *row)
{
    for (int32_t i = 0; i < code->count; i++)
        if (!(code->digits[i].needs & ~chosen))
            row[code->digits[i].var] = posi_digit_of(&code->digits[i], value);
}

typedef struct {
    const posi_arms *arms;
    const posi_arm *arm;
    posi_code visible, hidden, next_hidden, bits, sight, actions;
    posi_code outcome;   /* the next visible sub-states, and then the feedback */
    int32_t per_visible; /* outcomes with the same next visible value */
    int32_t nqueries, nacts;
} posi_arm_codes;

/* If `shown`, the sight and the outcome also show whatever a shared reading might tell. */
posi_status posi_arm_codes_make(const posi_arms *arms, const posi_arm *arm, bool shown,
                                posi_arena *arena, posi_arm_codes *out, posi_error *err);

/* For a message: one of its variables. */
const char *posi_arm_name(const posi_arm_codes *codes);

static inline bool posi_arm_query_is_empty(const posi_arm_codes *codes, int32_t query)
{
    return query == codes->bits.size;
}

/* An arm's choices, in the model's terms. */
typedef struct {
    int32_t pick, name; /* values of the pick and of the selector; -1 where they are not its own */
    int32_t actions;
    unsigned chosen; /* a bit for each naming */
} posi_arm_choice;

/* The namings that have chosen it by the time of the sight. */
static inline unsigned posi_arm_chosen_early(const posi_arm_codes *codes, int32_t query)
{
    bool settled = codes->arms->model->layout->query_max == 1;
    return query > 0 && (settled || posi_arm_query_is_empty(codes, query)) ? 1U << POSI_BY_PICK : 0;
}

/* False if the act does not go with the query. */
bool posi_arm_decode(const posi_arm_codes *codes, int32_t query, int32_t act, posi_arm_choice *out);
/* Write the pick and the selector if they are its own, and the actions that it then holds. */
void posi_arm_write_act(const posi_arm_codes *codes, const posi_arm_choice *choice, int32_t *row);
/* The act in a row, which follows this query; and the namings that it is chosen by. */
int32_t posi_arm_read_act(const posi_arm_codes *codes, int32_t query, const int32_t *row,
                          unsigned *chosen);

#endif

/* SIMILARITY: the score of fuzzy matching, as a function. */
#include "core/expr/function.h"
#include "core/expr/text.h"
#include "core/fuzzy/fuzzy.h"

static bool similarity(const tw_kernel_call *call) {
  tw_arena *arena = call->work->arena;
  tw_arena_mark mark = tw_arena_here(arena);
  TW_EACH_ROW (row, call->rows) {
    tw_form a, b;
    if (!tw_fuzzy_form(arena, tw_text_at(call->arguments[0], row), &a)) return false;
    if (!tw_fuzzy_form(arena, tw_text_at(call->arguments[1], row), &b)) return false;
    call->result->doubles[row] = tw_fuzzy_score(&a, &b);
    tw_arena_rewind(arena, mark);
  }
  return true;
}

const tw_function tw_text_similarity_functions[] = {
    {
        .name = "SIMILARITY",
        .parameters = {{"text", TW_TEXTS, DT_NONE}, {"other", TW_TEXTS, DT_NONE}},
        .result = DT_R8,
        .kernel = similarity,
        .summary = "How alike two texts are, from 0 to 1, allowing for case, accents, punctuation, typos and word "
                   "order. See [Similarity](similarity.md).",
        .example = "SIMILARITY(\"helo\", \"Hello!\")",
        .example_gives = "0.8",
    },
    {0},
};

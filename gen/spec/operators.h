// The binary operators, for reading and for printing. All group from the left.
#ifndef WT_GEN_SPEC_OPERATORS_H
#define WT_GEN_SPEC_OPERATORS_H

#include "gen/spec.h"

enum { WT_SUM_PRECEDENCE = 1, WT_PRODUCT_PRECEDENCE, WT_OPERAND_PRECEDENCE };

typedef struct {
    const char *symbol;
    wt_node_kind kind;
    int precedence;
} wt_operator;

static const wt_operator wt_operators[] = {
    {"+", WT_NODE_ADD, WT_SUM_PRECEDENCE},          {"-", WT_NODE_SUBTRACT, WT_SUM_PRECEDENCE},
    {"*", WT_NODE_MULTIPLY, WT_PRODUCT_PRECEDENCE}, {"/", WT_NODE_DIVIDE, WT_PRODUCT_PRECEDENCE},
    {.precedence = WT_OPERAND_PRECEDENCE},
};

#endif

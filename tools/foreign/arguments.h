// Lays out a launch's arguments as its kernel reads them.
#ifndef WT_TOOLS_FOREIGN_ARGUMENTS_H
#define WT_TOOLS_FOREIGN_ARGUMENTS_H

#include "tools/foreign/fields.h"

// Fills in the launch's arguments and pointers from the JSON array. Set its kernel first.
bool foreign_read_arguments(const field *list, const foreign_description *description,
                            foreign_launch *launch);

#endif

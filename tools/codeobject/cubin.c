#include "tools/codeobject/cubin.h"

#include <gelf.h>
#include <string.h>

// The section .nv.info is a list of attributes. Those that are read here have this form.
typedef struct {
    uint8_t format, attribute;
    uint16_t bytes; // of what follows, if the format is SIZED
    uint32_t symbol, value;
} attribute;

enum { HEADER_BYTES = 4, SIZED = 4, STACK_BYTES = 0x12, REGISTERS = 0x2f };

static Elf_Data *find_section(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (own && strcmp(own, name) == 0)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

static void read_attributes(Elf *elf, co_kernel *kernel) {
    GElf_Shdr header;
    Elf_Data *info = find_section(elf, ".nv.info", &header);
    Elf_Data *symbols = find_section(elf, ".symtab", &header);
    attribute each;
    for (size_t at = 0; info && symbols && at + sizeof each <= info->d_size;
         at += HEADER_BYTES + (each.format == SIZED ? each.bytes : 0)) {
        memcpy(&each, (char *)info->d_buf + at, sizeof each);
        GElf_Sym symbol;
        const char *name = each.format == SIZED && gelf_getsym(symbols, (int)each.symbol, &symbol)
                               ? elf_strptr(elf, header.sh_link, symbol.st_name)
                               : NULL;
        if (!name || strcmp(name, kernel->name) != 0)
            continue;
        if (each.attribute == REGISTERS)
            kernel->vgprs = kernel->allocated_vgprs = each.value;
        else if (each.attribute == STACK_BYTES)
            kernel->scratch_bytes = each.value;
    }
}

bool co_read_cubin_kernel(void *bytes, size_t size, co_kernel *kernel, co_error *error) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(bytes, size);
    kernel->vgprs = 0;
    if (elf)
        read_attributes(elf, kernel);
    elf_end(elf);
    return kernel->vgprs > 0 || co_fail(error, "the code object lacks the entry %s", kernel->name);
}

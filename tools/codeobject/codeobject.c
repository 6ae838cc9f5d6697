#include "tools/codeobject/codeobject.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "tools/codeobject/metadata.h"

enum {
    MAX_IMAGE_BYTES = 1 << 30,
    ABI_AMDGPU_HSA = 64,
    NOTE_AMDGPU_METADATA = 32,
    RELOCATION_ABS64 = 3,
    RELOCATION_RELATIVE64 = 13,
};

_Static_assert(sizeof(co_descriptor) == 64, "the hardware fixes the descriptor's layout");

static bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
    return offset <= limit && size <= limit - offset;
}

static bool is_elf64(const uint8_t *bytes) {
    return strncmp((const char *)bytes, ELFMAG, SELFMAG) == 0 && bytes[EI_CLASS] == ELFCLASS64 &&
           bytes[EI_DATA] == ELFDATA2LSB;
}

size_t co_claimed_size(const void *bytes) {
    if (!is_elf64(bytes))
        return 0;
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    uint64_t size = header.e_shoff + (uint64_t)header.e_shnum * sizeof(Elf64_Shdr);
    if (size < sizeof header || size < header.e_shoff || size > MAX_IMAGE_BYTES)
        return sizeof header;
    return size; // linkers put the section table last
}

static bool read_header(co_object *object, const uint8_t *bytes, size_t size, co_error *error) {
    static const char bundle[] = "__CLANG_OFFLOAD_BUNDLE__";
    Elf64_Ehdr header;
    if (size >= strlen(bundle) && memcmp(bytes, bundle, strlen(bundle)) == 0)
        return co_fail(error, "this is an offload bundle, not a code object; compile with "
                              "--no-gpu-bundle-output, or unpack it with clang-offload-bundler");
    if (size < EI_NIDENT || !is_elf64(bytes))
        return co_fail(error, "not a code object: it is no 64-bit ELF file");
    if (size < sizeof header)
        return co_fail(error, "the code object is truncated: it has only %zu bytes", size);
    memcpy(&header, bytes, sizeof header);
    if (header.e_machine != EM_AMDGPU || header.e_ident[EI_OSABI] != ABI_AMDGPU_HSA)
        return co_fail(error, "not a code object: this ELF file is not for amdgcn-amd-amdhsa");
    if (header.e_type != ET_DYN)
        return co_fail(error, "the code object is not linked; link it with ld.lld -shared");
    object->version = header.e_ident[EI_ABIVERSION] + 2U;
    if (object->version < 4 || object->version > 6)
        return co_fail(error, "code object version %u is not supported; use 4, 5 or 6",
                       object->version);
    if (!fits(header.e_shoff, (uint64_t)header.e_shnum * sizeof(Elf64_Shdr), size))
        return co_fail(error,
                       "the code object is truncated: its %zu bytes end before its "
                       "section table does",
                       size);
    return co_target_from_elf_flags(header.e_flags, &object->target, error);
}

static bool damaged(co_error *error, const char *part) {
    return co_fail(error, "the code object is truncated or damaged: cannot read its %s", part);
}

static bool load_segment(co_object *object, const GElf_Phdr *segment, co_error *error) {
    if (!fits(segment->p_offset, segment->p_filesz, object->file_size) ||
        !fits(segment->p_vaddr, segment->p_memsz, MAX_IMAGE_BYTES) ||
        segment->p_filesz > segment->p_memsz)
        return damaged(error, "segments");
    size_t end = segment->p_vaddr + segment->p_memsz;
    if (!object->image || end > object->image_size) {
        uint8_t *image = realloc(object->image, end + 1); // a segment may be empty
        if (!image)
            return co_fail(error, "out of memory");
        memset(image + object->image_size, 0, end - object->image_size);
        object->image = image;
        object->image_size = end;
    }
    memcpy(object->image + segment->p_vaddr, object->file + segment->p_offset, segment->p_filesz);
    return true;
}

static bool load_image(co_object *object, Elf *elf, co_error *error) {
    size_t count = 0;
    if (elf_getphdrnum(elf, &count) != 0)
        return damaged(error, "segments");
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, (int)i, &segment))
            return damaged(error, "segments");
        if (segment.p_type == PT_LOAD && segment.p_memsz && !load_segment(object, &segment, error))
            return false;
    }
    return object->image || damaged(error, "segments");
}

// Steps to the next section of this type; start with *section NULL.
static Elf_Data *next_section(Elf *elf, Elf_Scn **section, uint32_t type, GElf_Shdr *header) {
    while ((*section = elf_nextscn(elf, *section)))
        if (gelf_getshdr(*section, header) && header->sh_type == type)
            return elf_getdata(*section, NULL);
    return NULL;
}

static bool read_notes(co_object *object, Elf *elf, co_error *error) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    for (Elf_Data *data; (data = next_section(elf, &section, SHT_NOTE, &header));) {
        GElf_Nhdr note;
        size_t name = 0, body = 0;
        for (size_t next = 0; (next = gelf_getnote(data, next, &note, &name, &body));)
            if (note.n_type == NOTE_AMDGPU_METADATA &&
                !co_read_metadata(object, (const char *)data->d_buf + body, note.n_descsz, error))
                return false;
    }
    return object->kernels || damaged(error, "metadata note");
}

typedef struct {
    Elf *elf;
    Elf_Data *data;
    size_t strings;
} symbol_table;

static bool find_symbol(const symbol_table *table, const char *name, const char *suffix,
                        GElf_Sym *symbol) {
    for (int i = 0; gelf_getsym(table->data, i, symbol); i++) {
        const char *found = elf_strptr(table->elf, table->strings, symbol->st_name);
        if (found && strncmp(found, name, strlen(name)) == 0 &&
            strcmp(found + strlen(name), suffix) == 0)
            return true;
    }
    return false;
}

static bool locate_kernel(const co_object *object, co_kernel *kernel, const symbol_table *symbols,
                          co_error *error) {
    GElf_Sym symbol;
    co_descriptor *descriptor = &kernel->descriptor;
    if (!find_symbol(symbols, kernel->name, ".kd", &symbol) ||
        !fits(symbol.st_value, sizeof *descriptor, object->image_size))
        return damaged(error, "kernel descriptors");
    memcpy(descriptor, object->image + symbol.st_value, sizeof *descriptor);
    kernel->address = symbol.st_value + (uint64_t)descriptor->entry_offset;
    if (kernel->address >= object->image_size)
        return damaged(error, "kernel descriptors");
    // Hand-written assembly often gives its symbol no size.
    bool sized = find_symbol(symbols, kernel->name, "", &symbol) && symbol.st_size &&
                 fits(kernel->address, symbol.st_size, object->image_size);
    kernel->end = sized ? kernel->address + symbol.st_size : object->image_size;
    kernel->lds_bytes = descriptor->lds_bytes;
    kernel->scratch_bytes = descriptor->scratch_bytes;
    uint32_t granule = object->target.processor == CO_GFX908 ? 4 : 8;
    kernel->allocated_vgprs = ((descriptor->rsrc1 & 63) + 1) * granule;
    return true;
}

static void end_kernels_at_their_neighbours(co_object *object) {
    co_kernel *end = object->kernels + object->kernel_count;
    for (co_kernel *kernel = object->kernels; kernel < end; kernel++)
        for (const co_kernel *other = object->kernels; other < end; other++)
            if (other->address > kernel->address && other->address < kernel->end)
                kernel->end = other->address;
}

static bool read_relocations(co_object *object, const symbol_table *symbols, co_error *error) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    Elf_Data *data = next_section(symbols->elf, &section, SHT_RELA, &header);
    if (!data || !(header.sh_flags & SHF_ALLOC))
        return true;
    object->relocations = calloc(data->d_size / sizeof(GElf_Rela) + 1, sizeof(co_relocation));
    if (!object->relocations)
        return co_fail(error, "out of memory");
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        GElf_Sym symbol;
        uint64_t type = GELF_R_TYPE(entry.r_info);
        if ((type != RELOCATION_ABS64 && type != RELOCATION_RELATIVE64) ||
            !gelf_getsym(symbols->data, (int)GELF_R_SYM(entry.r_info), &symbol) ||
            !fits(entry.r_offset, sizeof(uint64_t), object->image_size))
            return damaged(error, "relocations");
        object->relocations[object->relocation_count++] = (co_relocation){
            .address = entry.r_offset, .addend = symbol.st_value + (uint64_t)entry.r_addend};
    }
    return true;
}

static bool read_symbols(co_object *object, Elf *elf, co_error *error) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    symbol_table symbols = {.elf = elf, .data = next_section(elf, &section, SHT_DYNSYM, &header)};
    if (!symbols.data)
        return damaged(error, "symbols");
    symbols.strings = header.sh_link;
    for (size_t i = 0; i < object->kernel_count; i++)
        if (!locate_kernel(object, &object->kernels[i], &symbols, error))
            return false;
    end_kernels_at_their_neighbours(object);
    return read_relocations(object, &symbols, error);
}

static bool read_contents(co_object *object, const void *bytes, size_t size, co_error *error) {
    object->file = malloc(size);
    if (!object->file)
        return co_fail(error, "out of memory");
    memcpy(object->file, bytes, size);
    object->file_size = size;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)object->file, size);
    if (!elf)
        return damaged(error, "headers");
    bool ok = load_image(object, elf, error) && read_notes(object, elf, error) &&
              read_symbols(object, elf, error);
    elf_end(elf);
    return ok;
}

co_object *co_read(const void *bytes, size_t size, co_error *error) {
    co_object *object = calloc(1, sizeof *object);
    if (!object) {
        co_fail(error, "out of memory");
        return NULL;
    }
    if (read_header(object, bytes, size, error) && read_contents(object, bytes, size, error))
        return object;
    co_free(object);
    return NULL;
}

void co_free(co_object *object) {
    if (!object)
        return;
    for (size_t i = 0; i < object->kernel_count; i++) {
        co_kernel *kernel = &object->kernels[i];
        for (size_t j = 0; j < kernel->argument_count; j++) {
            free(kernel->arguments[j].name);
            free(kernel->arguments[j].kind);
        }
        free(kernel->arguments);
        free(kernel->name);
    }
    free(object->kernels);
    free(object->relocations);
    free(object->image);
    free(object->file);
    free(object);
}

const co_kernel *co_find_kernel(const co_object *object, const char *name) {
    for (size_t i = 0; i < object->kernel_count; i++)
        if (strcmp(object->kernels[i].name, name) == 0)
            return &object->kernels[i];
    return NULL;
}

bool co_is_hidden(const co_argument *argument) {
    return strncmp(argument->kind, "hidden_", strlen("hidden_")) == 0;
}

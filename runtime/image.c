#include "runtime/image.h"

#include <elf.h>
#include <string.h>

#include "gen/target.h"

static Elf64_Ehdr file_header(const char *image) {
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    return header;
}

static Elf64_Shdr section_header(const char *image, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image + file_header(image).e_shoff + index * sizeof section, sizeof section);
    return section;
}

static bool within(uint64_t offset, uint64_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

bool wt_image_valid(const void *image, size_t size) {
    if (size < sizeof(Elf64_Ehdr) || memcmp(image, ELFMAG, SELFMAG) != 0)
        return false;
    Elf64_Ehdr header = file_header(image);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_machine != EM_AMDGPU && header.e_machine != EM_CUDA) ||
        header.e_shentsize != sizeof(Elf64_Shdr) || header.e_phentsize != sizeof(Elf64_Phdr) ||
        !within(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size) ||
        !within(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), size))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_header(image, i);
        if (section.sh_type != SHT_NOBITS && !within(section.sh_offset, section.sh_size, size))
            return false;
    }
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, (const char *)image + header.e_phoff + i * sizeof segment, sizeof segment);
        if (!within(segment.p_offset, segment.p_filesz, size))
            return false;
    }
    return true;
}

static unsigned machine_of(const Elf64_Ehdr *header) {
    enum { CUDA_13_ABI = 8 };
    bool has_moved = header->e_machine == EM_CUDA && header->e_ident[EI_ABIVERSION] >= CUDA_13_ABI;
    return header->e_flags >> (has_moved ? 8 : 0) & 0xff;
}

static const unsigned char machines[WT_TARGET_COUNT] = {
    [WT_GFX908] = 0x30, [WT_GFX90A] = 0x3f, [WT_GFX942] = 0x4c, [WT_GFX950] = 0x4f, [WT_SM_90] = 90,
};

// Each feature has two bits of e_flags.
enum { FEATURE_OFF = 2, FEATURE_ON = 3 };
static const struct {
    int shift;
    const char *off, *on;
} features[] = {{8, ":xnack-", ":xnack+"}, {10, ":sramecc-", ":sramecc+"}};

bool wt_image_suits(const void *image, const char *target_id) {
    Elf64_Ehdr header = file_header(image);
    wt_diagnostic unused;
    const wt_target *target = wt_target_find(target_id, &unused);
    if (!target || header.e_machine != (target->vendor == WT_AMD ? EM_AMDGPU : EM_CUDA) ||
        machines[target->id] != machine_of(&header))
        return false;
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        unsigned setting = header.e_flags >> features[i].shift & 3;
        if ((setting == FEATURE_OFF && strcasestr(target_id, features[i].on)) ||
            (setting == FEATURE_ON && strcasestr(target_id, features[i].off)))
            return false;
    }
    return true;
}

// clang's is in .comment, the only section of strings that is not loaded. NVIDIA's is in a note.
const char *wt_image_producer(const void *image) {
    for (size_t i = 0; i < file_header(image).e_shnum; i++) {
        Elf64_Shdr section = section_header(image, i);
        if (section.sh_type != SHT_NOTE &&
            (section.sh_type != SHT_PROGBITS || section.sh_flags != (SHF_MERGE | SHF_STRINGS)))
            continue;
        const char *text = (const char *)image + section.sh_offset, *end = text + section.sh_size;
        for (; text < end && memchr(text, 0, (size_t)(end - text)); text += strlen(text) + 1)
            if (strstr(text, "clang version") || strstr(text, "Cuda compilation tools"))
                return text;
    }
    return NULL;
}

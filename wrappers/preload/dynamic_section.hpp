// What the loader knows of a module's symbols. The preload uses this too, so it needs no library.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>

namespace commtrail {

class DynamicSection {
public:
    DynamicSection(uintptr_t bias, const ElfW(Dyn) * entries) : bias_(bias), entries_(entries) {}
    DynamicSection(uintptr_t bias, std::span<const ElfW(Phdr)> segments) : bias_(bias) {
        for (const ElfW(Phdr) & segment : segments) {
            if (segment.p_type == PT_DYNAMIC) entries_ = reinterpret_cast<const ElfW(Dyn)*>(bias + segment.p_vaddr);
        }
    }

    /// 0 where there is no such entry.
    uintptr_t number(ElfW(Sxword) tag) const {
        for (const ElfW(Dyn)* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == tag) return entry->d_un.d_val;
        }
        return 0;
    }
    template <typename Row>
    const Row* table(ElfW(Sxword) tag) const {
        // The loader adds the bias to these only where it may write them.
        const uintptr_t address = number(tag);
        return reinterpret_cast<const Row*>(address != 0 && address < bias_ ? address + bias_ : address);
    }

    const char* names() const { return table<char>(DT_STRTAB); }
    /// All that the module exports are among these.
    std::span<const ElfW(Sym)> symbols() const { return {table<ElfW(Sym)>(DT_SYMTAB), symbol_count()}; }
    /// Those that may name a symbol.
    std::span<const ElfW(Rela)> relocations() const {
        return std::span(table<ElfW(Rela)>(DT_RELA), number(DT_RELASZ) / sizeof(ElfW(Rela)))
            .subspan(number(DT_RELACOUNT));
    }

private:
    size_t symbol_count() const {
        if (const auto* classic = table<uint32_t>(DT_HASH)) return classic[1];
        // A GNU hash table has no count. The symbols end with the chain of its highest bucket.
        const auto* hash = table<uint32_t>(DT_GNU_HASH);
        if (hash == nullptr) return 0;
        const uint32_t first_hashed = hash[1];
        const std::span buckets(hash + 4 + hash[2] * (sizeof(ElfW(Addr)) / sizeof *hash), hash[0]);
        uint32_t last = 0;
        for (const uint32_t first : buckets) last = first > last ? first : last;
        if (last < first_hashed) return 0;
        for (const uint32_t* chains = buckets.data() + buckets.size(); chains[last - first_hashed] % 2 == 0;) ++last;
        return size_t{last} + 1;
    }

    uintptr_t bias_;
    const ElfW(Dyn) * entries_ = nullptr;
};

}  // namespace commtrail

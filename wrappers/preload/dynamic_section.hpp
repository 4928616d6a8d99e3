// What the loader knows of a module's symbols. The preload uses this too, so it needs no library.
#pragma once

#include <link.h>

#include <cstdint>
#include <cstring>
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
    explicit DynamicSection(const dl_phdr_info& module)
        : DynamicSection(module.dlpi_addr, {module.dlpi_phdr, module.dlpi_phnum}) {}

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
    /// Null if the module does not export `name`, or has no GNU hash table.
    const ElfW(Sym) * find(const char* name) const {
        const auto* hash_table = table<uint32_t>(DT_GNU_HASH);
        if (hash_table == nullptr) return nullptr;
        uint32_t hash = 5381;
        for (const char* letter = name; *letter != '\0'; ++letter) hash = hash * 33 + static_cast<uint8_t>(*letter);
        const GnuHash index(hash_table);
        for (uint32_t at = index.buckets[hash % index.buckets.size()]; at != 0;
             at = index.ends_chain(at) ? 0 : at + 1) {
            const ElfW(Sym)& symbol = table<ElfW(Sym)>(DT_SYMTAB)[at];
            if (symbol.st_shndx != SHN_UNDEF && std::strcmp(names() + symbol.st_name, name) == 0) return &symbol;
        }
        return nullptr;
    }

    /// Calls `visit(name, symbol, reference)` for each word that the loader fills with the address of a symbol.
    /// `with_calls` adds the words that serve only calls, through the procedure linkage table.
    void for_each_reference(bool with_calls, auto&& visit) const {
        const auto* all_symbols = table<ElfW(Sym)>(DT_SYMTAB);
        const char* all_names = names();
        const auto relocations = [&](ElfW(Sxword) start, ElfW(Sxword) size) {
            return std::span(table<ElfW(Rela)>(start), number(size) / sizeof(ElfW(Rela)));
        };
        const auto of_calls = with_calls ? relocations(DT_JMPREL, DT_PLTRELSZ) : std::span<const ElfW(Rela)>();
        for (const auto rows : {relocations(DT_RELA, DT_RELASZ).subspan(number(DT_RELACOUNT)), of_calls}) {
            for (const ElfW(Rela) & row : rows) {
                const ElfW(Sym)& symbol = all_symbols[ELF64_R_SYM(row.r_info)];
                visit(all_names + symbol.st_name, symbol, reinterpret_cast<const uintptr_t*>(bias_ + row.r_offset));
            }
        }
    }

private:
    struct GnuHash {
        explicit GnuHash(const uint32_t* words)
            : first_symbol(words[1]), buckets(words + 4 + words[2] * (sizeof(ElfW(Addr)) / sizeof *words), words[0]) {}
        bool ends_chain(uint32_t symbol) const {
            return buckets.data()[buckets.size() + symbol - first_symbol] % 2 != 0;
        }

        uint32_t first_symbol;
        std::span<const uint32_t> buckets;
    };

    size_t symbol_count() const {
        if (const auto* classic = table<uint32_t>(DT_HASH)) return classic[1];
        if (number(DT_GNU_HASH) == 0) return 0;
        // A GNU hash table has no count. The symbols end with the chain of its highest bucket.
        const GnuHash index(table<uint32_t>(DT_GNU_HASH));
        uint32_t last = 0;
        for (const uint32_t first : index.buckets) last = first > last ? first : last;
        if (last < index.first_symbol) return 0;
        while (!index.ends_chain(last)) ++last;
        return size_t{last} + 1;
    }

    uintptr_t bias_;
    const ElfW(Dyn) * entries_ = nullptr;
};

}  // namespace commtrail

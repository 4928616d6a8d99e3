// Encodes values as varints. To be encoded, a structure lists its fields with COMMTRAIL_FIELDS.
#pragma once

#include <bit>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>

#include "commset/ids.hpp"
#include "commset/uuid.hpp"

namespace commtrail::journal {

template <typename Structure>
struct Fields;

/// Lists, in their stored order, the fields of `r`.
#define COMMTRAIL_FIELDS(Structure, ...)                                  \
    template <>                                                           \
    struct Fields<Structure> {                                            \
        template <typename Self>                                          \
        [[gnu::always_inline]] static auto of([[maybe_unused]] Self& r) { \
            return std::tie(__VA_ARGS__);                                 \
        }                                                                 \
    };

/// Calls `visit(field)` for each field. Unlike std::apply, this is always inlined.
template <size_t index = 0, typename Structure, typename Visit>
[[gnu::always_inline]] inline void for_each_field(Structure& structure, [[maybe_unused]] Visit&& visit) {
    using Of = Fields<std::remove_const_t<Structure>>;
    if constexpr (index < std::tuple_size_v<decltype(Of::of(structure))>) {
        visit(std::get<index>(Of::of(structure)));
        for_each_field<index + 1>(structure, visit);
    }
}

template <typename Value>
concept Structure = requires(Value value) {
    Fields<Value>::of(value);
};

template <typename Value>
concept Scalar = std::is_arithmetic_v<Value> || std::is_enum_v<Value> || std::is_same_v<Value, Ticks> ||
    std::is_same_v<Value, Bytes>;

inline constexpr size_t longest_varint = 10;

/// Thrown at bytes that no writer produces.
struct Malformed {};

/// Shifts the negative values of ranks and tags, and the `none` of ids, to the smallest numbers.
template <typename Enum>
inline constexpr uint32_t bias = sizeof(Enum) != 4                                ? 0
                                 : std::is_signed_v<std::underlying_type_t<Enum>> ? 4
                                                                                  : 1;

template <Scalar Value>
constexpr uint64_t to_number(Value value) {
    if constexpr (std::is_enum_v<Value>) {
        return static_cast<std::make_unsigned_t<Value>>(static_cast<uint64_t>(raw(value)) + bias<Value>);
    } else if constexpr (std::is_class_v<Value>) {
        return value.value;
    } else if constexpr (std::is_floating_point_v<Value>) {
        return __builtin_bswap64(std::bit_cast<uint64_t>(value));  // Round numbers end in zero bytes.
    } else if constexpr (std::is_signed_v<Value>) {
        return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(int64_t{value} >> 63);
    } else {
        return value;
    }
}

template <Scalar Value>
constexpr Value from_number(uint64_t number) {
    if constexpr (std::is_enum_v<Value>) {
        return static_cast<Value>(static_cast<std::underlying_type_t<Value>>(number - bias<Value>));
    } else if constexpr (std::is_class_v<Value>) {
        return Value{number};
    } else if constexpr (std::is_floating_point_v<Value>) {
        return std::bit_cast<Value>(__builtin_bswap64(number));
    } else if constexpr (std::is_signed_v<Value>) {
        return static_cast<Value>(static_cast<int64_t>(number >> 1) ^ -static_cast<int64_t>(number & 1));
    } else {
        return static_cast<Value>(number);
    }
}

[[gnu::always_inline]] inline uint8_t* put_varint(uint8_t* at, uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at++ = static_cast<uint8_t>(number | 0x80);
    *at++ = static_cast<uint8_t>(number);
    return at;
}

/// How many varints encode a value of this type, or 0 if the count varies.
template <typename Value>
inline constexpr size_t numbers_in = Scalar<Value> ? 1 : 0;
template <Structure Value>
inline constexpr size_t numbers_in<Value> = numbers_in<decltype(Fields<Value>::of(std::declval<Value&>()))>;
template <typename... Field>
inline constexpr size_t numbers_in<std::tuple<Field&...>> = ((numbers_in<std::remove_const_t<Field>> != 0) && ...)
                                                                ? (numbers_in<std::remove_const_t<Field>> + ... + 0)
                                                                : 0;

template <typename Value>
[[gnu::always_inline]] inline uint8_t* put_numbers(uint8_t* at, const Value& value) {
    if constexpr (Scalar<Value>) {
        return put_varint(at, to_number(value));
    } else if constexpr (Structure<Value>) {
        return put_numbers(at, Fields<Value>::of(value));
    } else {
        std::apply([&](const auto&... field) { ((at = put_numbers(at, field)), ...); }, value);
        return at;
    }
}

/// Appends a scalar, a structure, or a container of such.
template <typename Value>
void encode(std::string& out, const Value& value) {
    if constexpr (numbers_in<Value> != 0) {
        uint8_t bytes[numbers_in<Value> * longest_varint];
        out.append(reinterpret_cast<char*>(bytes), static_cast<size_t>(put_numbers(bytes, value) - bytes));
    } else if constexpr (Structure<Value>) {
        encode(out, Fields<Value>::of(value));
    } else if constexpr (requires { std::tuple_size<Value>::value; }) {
        std::apply([&](const auto&... field) { (encode(out, field), ...); }, value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
        encode(out, value.size());
        out += value;
    } else {
        encode(out, value.size());
        for (const auto& element : value) encode(out, element);
    }
}

template <typename... Values>
std::string encoded(const Values&... values) {
    std::string out;
    (encode(out, values), ...);
    return out;
}

/// Reads what `encode` wrote. It never reads past its bytes, and never allocates more elements than they can hold.
class Cursor {
public:
    Cursor() = default;
    explicit Cursor(std::string_view bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    bool at_end() const { return at_ == end_; }
    size_t left() const { return static_cast<size_t>(end_ - at_); }

    [[gnu::always_inline]] uint64_t varint() {
        if (at_ != end_ && static_cast<int8_t>(*at_) >= 0) [[likely]]
            return static_cast<uint8_t>(*at_++);
        if (left() >= 2 && static_cast<int8_t>(at_[1]) >= 0) [[likely]] {
            at_ += 2;
            return (static_cast<uint8_t>(at_[-2]) & 0x7fU) | uint64_t{static_cast<uint8_t>(at_[-1])} << 7;
        }
        uint64_t number = 0;
        for (unsigned shift = 0; shift < 64 && at_ != end_; shift += 7) {
            const auto byte = static_cast<uint8_t>(*at_++);
            number |= uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) return number;
        }
        throw Malformed();
    }

    template <typename Value>
    void decode(Value& value) {
        if constexpr (Scalar<Value>) {
            value = from_number<Value>(varint());
        } else if constexpr (Structure<Value>) {
            auto fields = Fields<Value>::of(value);
            decode(fields);
        } else if constexpr (requires { std::tuple_size<Value>::value; }) {
            std::apply([&](auto&... field) { (decode(field), ...); }, value);
        } else {
            decode_container(value);
        }
    }

    template <typename Value>
    Value take() {
        Value value{};
        decode(value);
        return value;
    }

private:
    template <typename Container>
    void decode_container(Container& container) {
        const uint64_t size = varint();
        if (size > left()) throw Malformed();
        container = {};
        if constexpr (std::is_same_v<Container, std::string>) {
            container.assign(at_, size);
            at_ += size;
        } else if constexpr (requires { typename Container::mapped_type; }) {
            for (uint64_t i = 0; i < size; ++i) decode(container[take<typename Container::key_type>()]);
        } else if constexpr (requires { typename Container::key_type; }) {
            for (uint64_t i = 0; i < size; ++i) container.insert(take<typename Container::key_type>());
        } else {
            container.resize(size);
            for (auto& element : container) decode(element);
        }
    }

    const char* at_ = nullptr;
    const char* end_ = nullptr;
};

COMMTRAIL_FIELDS(Uuid, r.high, r.low)

}  // namespace commtrail::journal

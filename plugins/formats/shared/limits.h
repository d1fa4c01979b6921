#pragma once

namespace td {

/// The deepest that groups, structs, cells, records, JSON and XML may nest.
inline constexpr int deepestNesting = 64;

}  // namespace td

#pragma once

// matio aborts on some errors and can be crashed by a damaged file, so it runs in a program of its own,
// whose standard input and output are a socket to the plugin.
//
//   mat_helper MEMORY PATH list
//     answers `ready`, then a line for each leaf, then `finished`
//   mat_helper MEMORY PATH read VARIABLE LEAF
//     answers `ready`, then the elements in column-major order
//   mat_helper MEMORY PATH write CODE TEXT EXTENT...
//     takes the elements and TEXT bytes of description, and answers `ready`
//
// A line is: VARIABLE, LEAF, CODE, the extents or the problem, and the key, parted by tabs. CODE is NumPy's,
// such as f8, or one of those below. In place of `ready` may come `failed` and a message.

namespace td::mat {

inline constexpr char ready = '+';
inline constexpr char failed = '-';
inline constexpr const char* finished = "end";
inline constexpr const char* textCode = "text";
inline constexpr const char* objectCode = "object";
inline constexpr const char* problemCode = "problem";
inline constexpr const char* arrayName = "data";
inline constexpr const char* descriptionName = "data_description";

}  // namespace td::mat

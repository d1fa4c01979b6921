#pragma once

// A last line such as "# tensordesk: kind=power degree=0", for what the cells of a saved table cannot say.

#include <filesystem>

#include "engine/tensor/tensor.h"

namespace td::table {

/// Empty where the unit and the coordinates tell all that decides a later result. It holds no text of the
/// user's.
std::string footerFor(const Description& description);
/// `tensor` with what the footer of its file says, if there is one.
Tensor withFooter(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace td::table

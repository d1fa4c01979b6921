#pragma once

// The list of what draws each kind of plot. Each is in the folder of its name, or of the kind that it varies.

#include <array>

#include "ui/plots/picture.h"

namespace td {

using MakePicture = std::shared_ptr<Picture>(const ViewData& data, const ViewPlan& plan,
                                             const Progress& progress);
MakePicture makeLinePicture, makeImagePicture, makeScatterPicture, makeHistogramPicture, makePolarPicture,
    makeContourPicture, makeMontagePicture;

struct PictureKind {
  std::string_view name;
  MakePicture* make;
};
inline constexpr std::array pictureKinds{
    PictureKind{"line", makeLinePicture},       PictureKind{"image", makeImagePicture},
    PictureKind{"scatter", makeScatterPicture}, PictureKind{"histogram", makeHistogramPicture},
    PictureKind{"polar", makePolarPicture},     PictureKind{"stacked", makeLinePicture},
    PictureKind{"bar", makeLinePicture},        PictureKind{"contour", makeContourPicture},
    PictureKind{"montage", makeMontagePicture}};

}  // namespace td
